const form = document.querySelector("form");
const changes = [...document.querySelectorAll("article")].map((article) => ({
  article,
  text: article.textContent.toLowerCase(),
}));

function filter() {
  const { words, kind, shown } = form.elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  for (const { article, text } of changes) {
    article.hidden = !(
      form.elements[article.className].checked &&
      (!kind.value || kind.value === article.dataset.kind) &&
      wanted.every((word) => text.includes(word))
    );
  }
  shown.value = `${changes.filter(({ article }) => !article.hidden).length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
filter();
