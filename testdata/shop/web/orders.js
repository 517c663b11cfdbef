import { get } from "./client.js";
import { button, notify } from "./page.js";

export async function showOrders(list) {
  const { items } = await get("/v1/orders?limit=50");
  list.replaceChildren(...items.map((order) => button(order.product, () => showOrder(order.id))));
}

async function showOrder(id) {
  const order = await get(`/v1/orders/${id}`);
  notify(`${order.quantity} × ${order.product}, ${order.status}: ${order.total_cents / 100}`);
}
