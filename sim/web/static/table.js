// The page knows no rules: it sends forms, and swaps in the parts that the server has changed.
//
// data-part      a piece that is replaced when the server's version of it changes
// data-settles   such a piece takes no taps just after that, so a double tap counts once
// data-pending   the server is still working, so ask again soon
// data-watched   others may change this page, so keep asking
// data-auto      a form that sends itself after a pause: a bot's next step
// data-live      a change in here sends its form, for the parts whose ids start so
// data-swap      a link that swaps parts; data-focus and data-say follow a swap
// data-as-left   a link back to the data-remembered page, as it was left
// data-pad       keys that type into a field; data-tappings, what each choice of dice means

const LOOK = 1500;
const LOOK_SOON = 300;
const BOT_PAUSE = 1200;
const SETTLE = 350;
const PATIENCE = 20000;
const OFFLINE = "The server is not answering. All that is shown is saved.";
const WORKING = "Working…";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const notice = one("#notice");
const served = new Map(all("[data-part]").map((part) => [part.id, part.outerHTML]));
let latest = null;
let lastStep = { what: "", at: 0 };
let noticeTimer;
let lookTimer;

function tell(message, lasting = false) {
  notice.textContent = message;
  clearTimeout(noticeTimer);
  if (!lasting) noticeTimer = setTimeout(() => (notice.textContent = ""), 6000);
}

function complain({ field, message }) {
  const place = document.getElementById(`problem-${field}`);
  if (!place) return tell(message);
  place.textContent = message;
  place.closest("details")?.setAttribute("open", "");
  const input = one(`[aria-describedby="${place.id}"]`);
  input?.setAttribute("aria-invalid", "true");
  input?.focus({ preventScroll: true });
  place.scrollIntoView({ block: "nearest" });
}

function forgetComplaints() {
  for (const place of all('[id^="problem-"]')) place.textContent = "";
  for (const input of all("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

function swap(page, only) {
  const focused = document.activeElement;
  const opened = all("details[open][id]").map((each) => each.id);
  const said = [];
  for (const { id, textContent } of all('[id^="problem-"]:not(:empty)', page)) {
    if (only) document.getElementById(id).textContent = textContent;
    said.push(textContent);
  }
  for (const part of all("[data-part]", page)) {
    if (served.get(part.id) === part.outerHTML) continue;
    served.set(part.id, part.outerHTML);
    if (only && !part.id.startsWith(only)) continue;
    document.getElementById(part.id).replaceWith(part);
    said.push(...all("[data-say]", part).map((each) => each.textContent));
    if ("settles" in part.dataset && !one("[data-auto]", part)) {
      part.classList.add("settling");
      setTimeout(() => part.classList.remove("settling"), SETTLE);
    }
  }
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (said.length) one("#said").textContent = said.join(" ").replace(/\s+/g, " ");
  if (!focused.isConnected) {
    const added = one("[data-focus-within] :is(input, select)");
    const next = added ?? document.getElementById(focused.id) ?? one("[data-focus], #add-person");
    next?.focus({ preventScroll: true });
  }
}

// Only the latest request is shown, so a slow answer can never bring back an older game.
async function load(url, { body, only, byHand = false } = {}) {
  const request = (latest = { byHand });
  clearTimeout(lookTimer);
  const slow = byHand && setTimeout(() => tell(WORKING, true), 1000);
  try {
    const signal = AbortSignal.timeout(PATIENCE);
    const response = await fetch(url, { method: body ? "POST" : "GET", body, signal });
    const text = await response.text();
    if (request !== latest) return;
    if ([OFFLINE, WORKING].includes(notice.textContent)) tell("");
    if (response.ok) {
      const page = new DOMParser().parseFromString(text, "text/html");
      const isHere = one("main", page).dataset.page === one("main").dataset.page;
      if (!isHere) return location.assign(response.url);
      history.replaceState(null, "", response.url);
      swap(page, only);
      if (one("[data-remembered]")) localStorage.setItem("advice", location.search);
    } else if (response.headers.get("Content-Type") === "application/json") {
      complain(JSON.parse(text));
      if (response.status === 409) return await load(location.pathname);
    } else tell(text);
  } catch {
    if (request === latest) tell(OFFLINE, true);
  } finally {
    clearTimeout(slow);
    if (request === latest) {
      latest = null;
      lookLater();
    }
  }
}

function send(form, button, options) {
  const fields = new URLSearchParams(new FormData(form, button));
  if ((button?.getAttribute("formmethod") ?? form.method) === "post") {
    return load(form.action, { ...options, body: fields });
  }
  return load(`${form.action}?${fields}`, options);
}

function look() {
  if (latest || document.hidden) return;
  const bot = one("[data-auto]");
  if (bot) send(bot, one("button", bot));
  else load(location.href);
}

function lookLater() {
  if (one("[data-auto]")) lookTimer = setTimeout(look, BOT_PAUSE);
  else if (one("[data-pending]")) lookTimer = setTimeout(look, LOOK_SOON);
  else if (one("[data-watched]")) lookTimer = setTimeout(look, LOOK);
}

function showTapped(picker) {
  const places = all(":checked", picker).map((die) => die.value);
  const words = JSON.parse(picker.dataset.tappings)[places.join("")] ?? {};
  const output = one("output", picker);
  output.textContent = words.says ?? output.dataset.usual;
  for (const button of all("button", picker)) {
    button.textContent = words[button.value] ?? button.dataset.usual;
    button.disabled = !words[button.value];
  }
}

function showTyped(pad) {
  const input = one("input", pad);
  const slots = all(".slots .die", pad);
  if (!slots.length) return;
  input.value = input.value.toLowerCase().replace(/[^1-6jx]/g, "").slice(0, slots.length);
  slots.forEach((slot, n) => (slot.dataset.face = input.value[n] ?? ""));
  if (input.value.length === slots.length) input.form.requestSubmit();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const what = event.submitter?.value;
  const isRepeat = what && what === lastStep.what && event.timeStamp - lastStep.at < SETTLE;
  if (isRepeat && !event.target.elements.points?.value) return;
  if (latest?.byHand && event.target.method === "post") return;
  lastStep = { what, at: event.timeStamp };
  forgetComplaints();
  send(event.target, event.submitter, { byHand: event.target.method === "post" });
});

document.addEventListener("click", async (event) => {
  const key = event.target.closest("[data-key]");
  const link = event.target.closest("a[data-swap]");
  if (key) {
    const input = one("input", key.closest("[data-pad]"));
    input.value = key.dataset.key ? input.value + key.dataset.key : input.value.slice(0, -1);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  } else if (link) {
    event.preventDefault();
    await load(link.href);
    one("[data-focus]")?.focus({ preventScroll: true });
    one("#dock").scrollIntoView({ block: "nearest" });
  }
});

document.addEventListener("input", ({ target }) => {
  const pad = target.closest("[data-pad]");
  const picker = target.closest("[data-tappings]");
  if (pad || picker) forgetComplaints();
  if (pad) showTyped(pad);
  if (picker) showTapped(picker);
});

document.addEventListener("change", ({ target }) => {
  const live = target.closest("[data-live]");
  if (!live) return;
  forgetComplaints();
  const fields = new URLSearchParams(new FormData(target.form));
  load(`${target.form.action}?${fields}`, { only: live.dataset.live });
});

document.addEventListener("visibilitychange", () => {
  if (one("[data-watched], [data-pending]")) look();
});

// Focus follows every step, but on a die its ring would look like a choice to someone who taps.
document.addEventListener("keydown", () => document.body.classList.add("typing"));
document.addEventListener("pointerdown", () => document.body.classList.remove("typing"));

for (const link of all("[data-as-left]")) link.search = localStorage.getItem("advice") ?? "";
one("[data-focus]")?.focus({ preventScroll: true });
lookLater();
