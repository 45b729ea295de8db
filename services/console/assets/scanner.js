// The till's ways to read a code: the camera, and a hand scanner, which types the code and presses Enter.

const FRAME_PAUSE_MS = 200;
const FRAME_SIDE = 640;

/** @typedef {new (options: {formats: string[]}) => {detect(source: CanvasImageSource): Promise<{rawValue: string}[]>}} Detector */

/** @type {MediaStream | null} */
let stream = null;

function codeField() {
  const field = document.querySelector("[data-scanner] [name='code']");
  return field instanceof HTMLInputElement ? field : null;
}

/**
 * The text of a QR code in the camera's picture. The browser reads it if it can, and otherwise the console does.
 * @param {HTMLVideoElement} video
 * @returns {Promise<string>}
 */
async function readFrame(video) {
  const { BarcodeDetector } = /** @type {{BarcodeDetector?: Detector}} */ (globalThis);
  // Some browsers have the class, and nothing behind it.
  const found = await (BarcodeDetector && new BarcodeDetector({ formats: ["qr_code"] }).detect(video).catch(() => null));
  if (found) {
    return found[0]?.rawValue ?? "";
  }
  const canvas = document.createElement("canvas");
  const scale = Math.min(1, FRAME_SIDE / Math.max(video.videoWidth, video.videoHeight));
  [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
  canvas.getContext("2d")?.drawImage(video, 0, 0, canvas.width, canvas.height);
  /** @type {Blob | null} */
  const body = await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.7));
  const response = await fetch("till/frame", { method: "POST", body, signal: AbortSignal.timeout?.(5000) });
  return response.ok && !response.redirected ? response.text() : "";
}

function stopCamera() {
  stream?.getTracks().forEach((track) => track.stop());
  stream = null;
}

/**
 * @param {HTMLButtonElement} button
 * @param {HTMLInputElement} field
 * @param {HTMLVideoElement} video
 */
async function scan(button, field, video) {
  const label = button.textContent;
  try {
    const own = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    stopCamera();
    stream = video.srcObject = own;
    // The last customer's answer goes, and makes room for the picture.
    document.querySelectorAll(".verdict, .offer, [data-for-form]").forEach((old) => old.remove());
    [video.hidden, button.textContent] = [false, button.dataset.stop ?? ""];
    await video.play();
    while (stream === own && video.isConnected) {
      const text = await readFrame(video).catch(() => "");
      if (text && stream === own) {
        field.value = text;
        field.form?.querySelector(".row")?.querySelector("button")?.click();
        break;
      }
      await new Promise((done) => setTimeout(done, FRAME_PAUSE_MS));
    }
  } catch {
    const notice = Object.assign(document.createElement("p"), { className: "notice bad" });
    notice.setAttribute("role", "alert");
    notice.dataset.forForm = "";
    notice.textContent = field.form?.dataset.noCamera ?? "";
    document.querySelectorAll("[data-for-form]").forEach((old) => old.remove());
    button.after(notice);
  }
  stopCamera();
  [video.hidden, button.textContent] = [true, label];
}

document.addEventListener("click", ({ target }) => {
  const [field, video] = [codeField(), document.querySelector("video")];
  const isWaiting = document.querySelector("[aria-busy]") !== null;
  if (target instanceof HTMLButtonElement && "camera" in target.dataset && field && video && !isWaiting) {
    void (stream ? stopCamera() : scan(target, field, video));
  }
});

// Wherever the focus is, typing begins a new code. So a second scan cannot press "Redeem" with its Enter.
document.addEventListener("keydown", (event) => {
  const field = codeField();
  const isTyping = /^[\p{L}\p{N}]$/u.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
  if (field && isTyping && !document.activeElement?.matches("input:not([type='radio'])")) {
    field.value = "";
    field.focus();
  }
});

/** @param {SubmitEvent} event */
function beforeScanIsSent(event) {
  const field = codeField();
  if (!field || field.form !== event.target) {
    return;
  }
  // A code that gets no answer stays for another try, and the next scan replaces it.
  field.select();
  // A cashier at a keyboard answers "How many?" with a number.
  const choices = document.querySelectorAll(".amounts input");
  const chosen = [...choices].find((choice) => choice.getAttribute("value") === field.value.trim());
  if (chosen instanceof HTMLInputElement) {
    event.preventDefault();
    event.stopPropagation();
    [field.value, chosen.checked] = ["", true];
    chosen.form?.querySelector("button")?.focus();
  }
}

document.addEventListener("submit", beforeScanIsSent, { capture: true });

function showCameraButton() {
  document.querySelector("[data-camera]")?.removeAttribute("hidden");
}

document.addEventListener("seckill:page", showCameraButton);
document.addEventListener("visibilitychange", stopCamera);
showCameraButton();
