// Text from a scan is only ever set as text or as a value, never as markup.
const element = (id) => document.getElementById(id);
const SMALLEST_BOX = 4;

const pages = await (await fetch("pages")).json();
const checked = pages.map(() => false);
let current = 0;
let previews = 0; // lets a slow reply see that it is out of date

function tell(id, text) {
  element(id).textContent = text ?? "";
  element(id).hidden = !text;
}

async function post(path, body = { boxes: pages.map((page) => page.boxes), checked }) {
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
    const reply = await response.json();
    tell("message", response.ok ? null : reply.error);
    return response.ok ? reply : null;
  } catch {
    tell("message", "Heldout is not answering. Look at the terminal.");
    return null;
  }
}

function show(number) {
  current = number;
  element("original").src = `pages/${current}`;
  element("position").textContent = `${current + 1} of ${pages.length}: ${pages[current].origin}`;
  element("previous").disabled = current === 0;
  element("next").disabled = current === pages.length - 1;
  refresh();
}

function changed() {
  checked[current] = false;
  refresh();
}

function refresh() {
  drawBoxes();
  listBoxes();
  preview();
}

function showProgress() {
  element("progress").textContent = `${checked.filter(Boolean).length} of ${pages.length} checked`;
  element("seal").disabled = checked.includes(false);
}

function drawBoxes(active) {
  const { width, height, boxes } = pages[current];
  element("boxes").replaceChildren(...boxes.map((box, index) => {
    const [left, top, right, bottom] = box.area;
    const outline = Object.assign(document.createElement("div"), { className: box === active ? "box active" : "box" });
    outline.dataset.number = index + 1;
    outline.append(Object.assign(document.createElement("div"), { className: "corner" }));
    Object.assign(outline.style, {
      left: `${100 * left / width}%`,
      top: `${100 * top / height}%`,
      width: `${100 * (right - left) / width}%`,
      height: `${100 * (bottom - top) / height}%`,
    });
    return outline;
  }));
}

function listBoxes() {
  const { boxes } = pages[current];
  element("list").replaceChildren(...boxes.map((box, index) => {
    const row = element("row").content.cloneNode(true);
    const input = row.querySelector("input");
    input.value = box.reads;
    input.onfocus = () => drawBoxes(box);
    input.oninput = () => {
      box.reads = input.value;
      checked[current] = false;
      preview();
    };
    row.querySelector("button").onclick = () => {
      boxes.splice(index, 1);
      changed();
    };
    return row;
  }));
}

async function preview() {
  const mine = ++previews;
  showProgress();
  element("check").disabled = true;
  await new Promise((resume) => setTimeout(resume, 150)); // for typing to pause
  const reply = mine === previews && await post(`pages/${current}/preview`);
  if (!reply || mine !== previews) return;
  element("preview").src = reply.picture;
  element("list").querySelectorAll("output").forEach((output, index) => {
    output.value = reply.surrogates[index];
  });
  element("answers").replaceChildren(...reply.answers.map(([before, after]) => {
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("bdi"), { textContent: before }));
    if (after !== before) item.append(Object.assign(document.createElement("output"), { value: after, dir: "auto" }));
    return item;
  }));
  tell("problem", reply.problem && `This case cannot be sealed yet: ${reply.problem}.`);
  element("check").disabled = false;
}

function pointAt(event) {
  const { width, height } = pages[current];
  const frame = element("original").getBoundingClientRect();
  const within = (share, size) => Math.round(Math.min(Math.max(share, 0), 1) * size);
  return [
    within((event.clientX - frame.left) / frame.width, width),
    within((event.clientY - frame.top) / frame.height, height),
  ];
}

element("sheet").onpointerdown = (event) => {
  if (event.button) return;
  const sheet = element("sheet");
  const { boxes } = pages[current];
  const [startX, startY] = pointAt(event);
  const outline = event.target.closest(".box");
  const isMoving = event.target === outline;
  const box = outline ? boxes[outline.dataset.number - 1] : { area: [startX, startY, startX, startY], reads: "" };
  const [left, top, right, bottom] = box.area;
  if (!outline) boxes.push(box);
  sheet.setPointerCapture(event.pointerId);

  sheet.onpointermove = (move) => {
    const [x, y] = pointAt(move);
    const [across, down] = [x - startX, y - startY];
    box.area = isMoving
      ? [left + across, top + down, right + across, bottom + down]
      : [Math.min(left, x), Math.min(top, y), Math.max(left, x), Math.max(top, y)];
    drawBoxes(box);
  };

  sheet.onlostpointercapture = async () => {
    sheet.onpointermove = sheet.onlostpointercapture = null;
    const isTiny = Math.min(box.area[2] - box.area[0], box.area[3] - box.area[1]) < SMALLEST_BOX;
    if (isTiny && outline) box.area = [left, top, right, bottom];
    if (isTiny && !outline) {
      boxes.pop();
      return drawBoxes();
    }
    if (!outline) box.reads = await post(`pages/${current}/text`, box) ?? "";
    changed();
    element("list").querySelectorAll("input")[boxes.indexOf(box)]?.focus({ preventScroll: true });
  };
};

async function finish(path, farewell) {
  if (!await post(path)) return;
  document.body.replaceChildren(Object.assign(document.createElement("p"), { id: "message", textContent: farewell }));
  window.onbeforeunload = null;
}

element("previous").onclick = () => show(current - 1);
element("next").onclick = () => show(current + 1);
element("check").onclick = () => {
  checked[current] = true;
  if (checked.includes(false)) show(checked.indexOf(false));
  else showProgress();
};
element("seal").onclick = () => finish("seal", "The review is finished. Close this page and return to the terminal.");
element("stop").onclick = () => finish("stop", "Stopped. Nothing was sealed. You can close this page.");
window.onbeforeunload = (event) => event.preventDefault();
show(0);
