// What the pages do better with a script. Each of them also works without it.

const REFRESH_MS = 3000;
/** A till's cashier has a customer waiting, and an import may take minutes. */
const TILL_TIMEOUT_MS = 10_000;
const TIMEOUT_MS = 600_000;

/** The address whose page is shown, without its fragment. */
let shown = location.pathname + location.search;

/** @type {{form: HTMLFormElement, controller: AbortController} | null} The one form that is on its way. */
let sending = null;

/** @param {string} html */
function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/**
 * @param {string} cookie its name and its value
 * @returns {boolean} whether the console did not have it before
 */
function tell(cookie) {
  const isKept = () => document.cookie.split("; ").includes(cookie);
  const wasKept = isKept();
  const path = new URL(document.baseURI).pathname.replace(/(.)\/$/, "$1");
  document.cookie = `${cookie}; Path=${path}; Max-Age=31536000; SameSite=Lax`;
  return !wasKept && isKept();
}

/** A till's yes is on the screen, so the next scan of its code is for another unit. */
function tellShown() {
  const field = document.querySelector("[name='shown']");
  if (field instanceof HTMLInputElement && field.value) {
    tell(`seckill_shown=${encodeURIComponent(field.value)}`);
  }
}

/** @param {number} milliseconds */
function abortedAfter(milliseconds) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), milliseconds);
  return controller;
}

/**
 * A sign-in link and a pairing link have their secret in the fragment. This moves it into the page's form,
 * and out of the address bar.
 * @returns {boolean} whether there was one
 */
function takeSecret() {
  const field = document.querySelector('[data-name="enter"] [name="link"], [action$="till/pair"] [name="code"]');
  if (!(field instanceof HTMLInputElement) || location.hash.length < 2) {
    return false;
  }
  field.value = location.hash.slice(1);
  history.replaceState(null, "", shown);
  // Pairing replaces what the device was, so that waits for a tap.
  if (field.name === "link") {
    field.form?.querySelector("button")?.click();
  }
  return true;
}

/** Takes the reader to what a page has to say first. */
function focusFirst() {
  const wanted = ['[aria-invalid="true"]', ".verdict", "[data-focus]", "form [data-for-form]", ".news", "h1"];
  const first = wanted.map((selector) => document.querySelector(selector)).find(Boolean);
  if (first instanceof HTMLElement) {
    first.focus({ preventScroll: true });
    first.scrollIntoView({ block: first.matches("[aria-invalid], [data-for-form]") ? "center" : "nearest" });
  }
}

/**
 * Puts a message above a form's button, and leaves all that was typed.
 * @param {HTMLFormElement} form
 * @param {Element | string} message
 */
function sayInForm(form, message) {
  const notice = document.createElement("p");
  notice.className = "notice bad";
  notice.setAttribute("role", "alert");
  notice.dataset.forForm = "";
  notice.append(...(typeof message === "string" ? [message] : message.childNodes));
  document.querySelectorAll("[data-for-form]").forEach((old) => old.remove());
  if (form.matches(".search, .actions > form")) {
    document.querySelector("main")?.prepend(notice);
  } else {
    form.insertBefore(notice, form.lastElementChild);
  }
  notice.scrollIntoView({ block: "center" });
}

/**
 * Sends a form without leaving its page, so that nothing is lost if no answer comes.
 * @param {HTMLFormElement} form
 * @param {AbortSignal} signal
 */
async function send(form, signal) {
  const data = new FormData(form);
  const pairs = [...data].map(([name, value]) => [name, String(value)]);
  const response = await fetch(form.action, {
    method: "POST",
    body: form.enctype === "multipart/form-data" ? data : new URLSearchParams(pairs),
    signal,
  });
  const page = parse(await response.text());
  // A proxy's own error page is no answer either.
  if (page.body.dataset.offline === undefined) {
    throw new Error("not a page of the console");
  }
  const isPassing = [401, 413, 500, 503].includes(response.status) && !response.redirected;
  const message = isPassing && page.querySelector("[data-for-form]");
  if (message) {
    sayInForm(form, message);
    return;
  }
  if (response.redirected && response.url !== location.href) {
    history[form.matches('[data-name="enter"], .scanner') ? "replaceState" : "pushState"](null, "", response.url);
    shown = location.pathname + location.search;
  }
  document.title = page.title;
  document.body.replaceWith(page.body);
  document.querySelector(".skip")?.setAttribute("href", `${shown}#main`);
  scrollTo(0, 0);
  focusFirst();
  tellShown();
  document.dispatchEvent(new Event("seckill:page"));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post" || "plain" in form.dataset) {
    return;
  }
  event.preventDefault();
  // A new scan replaces a check that is on its way. A redemption's answer must be seen first.
  if (sending && !(sending.form === form && form.matches("[action$='till/check']"))) {
    if (form.dataset.wait && sending.form !== form) {
      sayInForm(form, form.dataset.wait);
    }
    return;
  }
  sending?.controller.abort();
  const own = { form, controller: abortedAfter(form.matches(".offer, .scanner") ? TILL_TIMEOUT_MS : TIMEOUT_MS) };
  sending = own;
  form.setAttribute("aria-busy", "true");
  // The last customer's yes must not stand while the next code is checked.
  document.querySelectorAll(".verdict, .offer").forEach((old) => old === form || old.remove());
  send(form, own.controller.signal)
    .catch(() => sending === own && sayInForm(form, form.dataset.offline ?? document.body.dataset.offline ?? ""))
    .finally(() => {
      if (sending === own) {
        sending = null;
        form.removeAttribute("aria-busy");
      }
    });
});

/**
 * @param {Element} old
 * @param {Element | null | undefined} fresh
 */
function update(old, fresh) {
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && selection.containsNode(old, true);
  const isInUse = old.querySelector(":focus:not([tabindex='-1']), [aria-busy]") !== null;
  if (fresh && old.innerHTML !== fresh.innerHTML && !isSelected && !isInUse) {
    old.replaceChildren(...fresh.childNodes);
  }
}

/** Replaces the parts of a live page that have changed, except the one that the reader is using. */
async function refresh() {
  const [live, parts] = [document.getElementById("live"), document.getElementById("parts")];
  if (!(live instanceof HTMLInputElement) || !live.checked || !parts || document.hidden) {
    return;
  }
  const options = { headers: { "seckill-refresh": "1" }, signal: abortedAfter(30_000).signal };
  const page = await fetch(shown, options)
    .then(async (response) => (response.ok && !response.redirected ? parse(await response.text()) : null))
    .catch(() => null);
  if (!parts.isConnected) {
    return;
  }
  document.getElementById("stale")?.toggleAttribute("hidden", page !== null);
  const freshParts = page?.getElementById("parts");
  if (!page || !freshParts) {
    return;
  }
  document.querySelectorAll("[data-live]").forEach((old) => update(old, page.getElementById(old.id)));
  if (freshParts.children.length === parts.children.length) {
    [...parts.children].forEach((old, place) => update(old, freshParts.children[place]));
  } else {
    update(parts, freshParts);
  }
}

async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

addEventListener("popstate", () => {
  if (shown !== location.pathname + location.search) {
    location.reload();
  }
});
addEventListener("hashchange", takeSecret);

tellShown();
const lackedZone = tell(`seckill_device_zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}`);
if (!takeSecret() && lackedZone && !document.querySelector("[data-for-form], [aria-invalid], .secret, .verdict, .offer")) {
  location.reload();
}
setTimeout(keepFresh, REFRESH_MS);
