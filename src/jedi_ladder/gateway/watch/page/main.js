// Fetching and events. Addresses are relative, so the page also works under a proxy's path prefix.
import { audits, el, headline, recent, reply, rungs, spend } from "./views.js";

const REFRESH_MS = 5000;
const WRITE_MS = 500; // the log is written in batches
const $ = (id) => document.getElementById(id);
const opened = new Set();
let timer;
let turn = 0;

async function call(path, body) {
  const key = sessionStorage.getItem("jedi-key");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: body && JSON.stringify(body),
  });
  const fields = await response.json().catch(() => ({}));
  if (response.ok) return fields;
  const message = fields.error?.message ?? `The gateway answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

function notify(message) {
  $("notice").textContent = message;
  $("notice").hidden = !message;
}

function lock(locked) {
  $("unlock").hidden = !locked;
  document.querySelector("main").hidden = locked;
}

function offer(select, names) {
  const known = new Set([...select.options].map((option) => option.value));
  select.append(...names.filter((name) => !known.has(name)).map((name) => new Option(name, name)));
}

function show(figures) {
  for (const [id, view] of Object.entries({ headline, rungs, spend, audits })) {
    $(id).replaceChildren(...view(figures));
  }
  // Rows would move under a reader who has one open.
  if (!opened.size) $("recent").replaceChildren(...recent(figures, opened));
  offer($("ladder"), figures.ladders);
  $("ladder").hidden = $("ladder").length < 3;
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const began = performance.now();
  try {
    if (!$("model").length) offer($("model"), (await call("v1/models")).data.map((model) => model.id));
    const query = new URLSearchParams({ hours: $("hours").value, ladder: $("ladder").value });
    const figures = await call(`dashboard/data?${query}`);
    if (mine !== turn) return;
    show(figures);
    notify("");
  } catch (error) {
    if (mine !== turn) return;
    if (error.status === 401) {
      notify(sessionStorage.getItem("jedi-key") ? "That key was refused." : "");
      sessionStorage.removeItem("jedi-key");
      return lock(true);
    }
    notify(error.message);
  }
  lock(false);
  // A large log is asked less often, so that a page left open costs it a tenth of its time at most.
  const pause = Math.max(REFRESH_MS, 10 * (performance.now() - began));
  timer = setTimeout(() => document.hidden || refresh(), pause);
}

$("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("jedi-key", $("key").value.trim());
  $("key").value = "";
  refresh();
});

$("try").addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = $("try").querySelector("button");
  button.disabled = true;
  $("reply").replaceChildren(el("p.note", "Climbing…"));
  try {
    const completion = await call("v1/chat/completions", {
      model: $("model").value,
      messages: [{ role: "user", content: $("question").value }],
      ...($("threshold").value && { jedi: { threshold: $("threshold").valueAsNumber } }),
    });
    $("reply").replaceChildren(...reply(completion));
  } catch (error) {
    $("reply").replaceChildren(el("p.bad", error.message));
  }
  button.disabled = false;
  setTimeout(refresh, WRITE_MS);
});

for (const id of ["hours", "ladder"]) {
  $(id).addEventListener("change", () => {
    opened.clear();
    refresh();
  });
}
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
