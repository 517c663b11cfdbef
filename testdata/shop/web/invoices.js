import { get } from "./client.js";
import { button, notify } from "./page.js";

export async function showInvoices(list) {
  const { items } = await get("/v1/invoices");
  const buttons = items.map((invoice) =>
    button(`${invoice.amount_cents / 100} ${invoice.currency}`, () => showInvoice(invoice.id)),
  );
  list.replaceChildren(...buttons);
}

async function showInvoice(id) {
  const invoice = await get(`/v1/invoices/${id}`);
  const money = new Intl.NumberFormat("en", { style: "currency", currency: invoice.currency });
  const state = invoice.overdue ? "overdue since" : "due on";
  notify(`${money.format(invoice.amount_cents / 100)}, ${state} ${invoice.due_on}`);
}
