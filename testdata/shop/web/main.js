import { get, logIn } from "./client.js";
import { showInvoices } from "./invoices.js";
import { showOrders } from "./orders.js";
import { notify } from "./page.js";

document.getElementById("login").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await logIn(Object.fromEntries(new FormData(event.target)));
    await showOrders(document.getElementById("orders"));
    await showInvoices(document.getElementById("invoices"));
    const summary = await get("/v1/summary");
    notify(`${summary.unpaid_invoices} unpaid as of ${summary.as_of}`);
  } catch (error) {
    notify(error.message);
  }
};
