export function notify(text) {
  document.getElementById("notice").textContent = text;
}

export function button(label, onClick) {
  const element = document.createElement("button");
  element.textContent = label;
  element.onclick = () => onClick().catch((error) => notify(error.message));
  const item = document.createElement("li");
  item.append(element);
  return item;
}
