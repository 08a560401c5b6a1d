// Text from a scan is only ever set as text or as a value, never as markup.
const element = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const SMALLEST_BOX = 4;
const ZOOMS = [1, 1.5, 2, 3, 4];

const pages = await (await fetch("pages")).json();
const views = document.querySelectorAll(".view");
const unsent = new Set(); // pages whose changes Heldout has not confirmed
let current = 0;
let zoom = 0;
let previews = 0; // lets a slow reply see that it is out of date
let sending = Promise.resolve();

function tell(id, text) {
  element(id).textContent = text ?? "";
  element(id).hidden = !text;
}

async function post(path, body = {}) {
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
    const reply = await response.json();
    tell("message", response.ok ? reply.unsaved : reply.error);
    return response.ok ? reply : null;
  } catch {
    tell("message", "Heldout is not answering. Look at the terminal.");
    return null;
  }
}

// One at a time, so that an earlier state never overwrites a later one.
function send(number) {
  const state = () => JSON.stringify([pages[number].boxes, pages[number].checked]);
  sending = sending.then(async () => {
    const sent = state();
    const reply = await post(`pages/${number}`, { boxes: pages[number].boxes, checked: pages[number].checked });
    if (reply && sent === state()) unsent.delete(number);
    return reply;
  });
  return sending;
}

async function sendAll() {
  await Promise.all([...unsent].map(send));
  return unsent.size === 0;
}

function show(number) {
  sendAll();
  current = number;
  history.replaceState(null, "", `#${current + 1}`);
  element("original").src = `pages/${current}`;
  element("preview").removeAttribute("src");
  element("answers").replaceChildren();
  tell("problem", null);
  tell("warnings", null);
  element("position").textContent = `${current + 1} of ${pages.length}: ${pages[current].origin}`;
  element("previous").disabled = current === 0;
  element("next").disabled = current === pages.length - 1;
  views[0].scrollTo(0, 0);
  refresh();
}

function edited() {
  pages[current].checked = false;
  unsent.add(current);
}

function changed() {
  edited();
  refresh();
}

function refresh() {
  drawBoxes();
  listBoxes();
  preview();
}

function showProgress() {
  const checked = pages.filter((page) => page.checked).length;
  element("progress").textContent = `${checked} of ${pages.length} checked`;
  element("seal").disabled = checked < pages.length;
}

function setZoom(step) {
  const [view] = views;
  const factor = ZOOMS[step] / ZOOMS[zoom];
  const [across, down] = [view.clientWidth / 2, view.clientHeight / 2];
  const [left, top] = [(view.scrollLeft + across) * factor - across, view.scrollTop && (view.scrollTop + down) * factor - down];
  zoom = step;
  document.body.style.setProperty("--zoom", ZOOMS[zoom]);
  view.scrollTo(left, top);
  element("zoom").textContent = `${100 * ZOOMS[zoom]}%`;
  element("smaller").disabled = zoom === 0;
  element("larger").disabled = zoom === ZOOMS.length - 1;
}

function drawBoxes(active) {
  const { width, height, boxes } = pages[current];
  const lines = []; // boxes that are level with each other share one label
  element("boxes").replaceChildren(...boxes.map((box, index) => {
    const [left, top, right, bottom] = box.area;
    const line = lines.find(({ middle }) => top < middle && middle < bottom);
    if (line) line.numbers.push(index + 1);
    else lines.push({ middle: (top + bottom) / 2, numbers: [index + 1] });
    const outline = make("div", { className: box === active ? "box active" : "box" });
    outline.dataset.number = index + 1;
    outline.append(make("div", { className: "corner" }));
    Object.assign(outline.style, {
      left: `${100 * left / width}%`,
      top: `${100 * top / height}%`,
      width: `${100 * (right - left) / width}%`,
      height: `${100 * (bottom - top) / height}%`,
    });
    return outline;
  }));
  element("numbers").replaceChildren(...lines.map(({ middle, numbers }) => {
    const label = make("span", { textContent: numbers.join(", ") });
    label.style.top = `${100 * middle / height}%`;
    return label;
  }));
}

function listBoxes() {
  const { boxes } = pages[current];
  element("list").replaceChildren(...boxes.map((box, index) => {
    const row = element("row").content.cloneNode(true);
    const input = row.querySelector("input");
    input.value = box.reads;
    input.onfocus = () => {
      drawBoxes(box);
      document.querySelector(".box.active").scrollIntoView({ block: "nearest", inline: "nearest" });
    };
    input.oninput = () => {
      Object.assign(box, { reads: input.value, answer: null });
      edited();
      preview();
    };
    row.querySelector(".remove").onclick = () => {
      boxes.splice(index, 1);
      changed();
    };
    for (const choice of row.querySelectorAll(".question button")) {
      choice.onclick = () => {
        box.answer = choice.value;
        changed();
      };
    }
    return row;
  }));
}

async function preview() {
  const mine = ++previews;
  showProgress();
  element("check").disabled = true;
  element("list").ariaBusy = "true";
  await new Promise((resume) => setTimeout(resume, 150)); // for typing to pause
  const reply = mine === previews && await send(current);
  if (!reply || mine !== previews) return;
  element("preview").src = reply.picture;
  element("list").querySelectorAll("li").forEach((row, index) => {
    row.querySelector("output").value = reply.surrogates[index] ?? "";
    row.querySelector(".question").hidden = !reply.undecided[index];
  });
  element("answers").replaceChildren(...reply.answers.flatMap(([label, before, after]) => {
    const value = make("dd", { dir: "auto" });
    value.append(make("bdi", { textContent: before }));
    if (after !== before) value.append(make("output", { value: after }));
    return [make("dt", { textContent: label, dir: "auto" }), value];
  }));
  tell("warnings", reply.warnings.join("\n"));
  element("check").textContent = reply.warnings.length ? "This page is right as it is" : "This page is checked";
  tell("problem", reply.problem && `This case cannot be sealed yet: ${reply.problem}.`);
  document.querySelector(".question:not([hidden])")?.scrollIntoView({ block: "nearest" });
  // The words that a case lacks may be on another of its pages.
  const hasOthers = pages.some((page, number) => number !== current && page.case === pages[current].case && !page.checked);
  element("check").disabled = reply.undecided.includes(true) || Boolean(reply.problem && !hasOthers);
  element("list").ariaBusy = "false";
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
  const number = current;
  const { boxes } = pages[number];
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
    if (!outline) {
      edited();
      element("check").disabled = true;
      box.reads = await post(`pages/${number}/text`, box) ?? "";
      unsent.add(number);
      if (number !== current) return sendAll();
    }
    if (!outline || box.area.join() !== [left, top, right, bottom].join()) changed();
    element("list").querySelectorAll("input")[boxes.indexOf(box)]?.focus();
  };
};

async function finish(path, farewell) {
  const reply = await sendAll() && await post(path);
  if (reply) document.body.replaceChildren(make("p", { id: "message", textContent: farewell(reply) }));
}

const firstUnchecked = () => pages.findIndex((page) => !page.checked);

views.forEach((view, index) => {
  view.onscroll = () => {
    if (view.matches(":hover") || index === 0) views[1 - index].scrollTo(view.scrollLeft, view.scrollTop);
  };
});
element("preview").onload = () => views[1].scrollTo(views[0].scrollLeft, views[0].scrollTop);
element("smaller").onclick = () => setZoom(zoom - 1);
element("larger").onclick = () => setZoom(zoom + 1);
element("previous").onclick = () => show(current - 1);
element("next").onclick = () => show(current + 1);
element("check").onclick = () => {
  pages[current].checked = true;
  unsent.add(current);
  if (firstUnchecked() >= 0) return show(firstUnchecked());
  sendAll();
  showProgress();
};
element("seal").onclick = () => finish("seal", () => "The review is finished. Close this page and return to the terminal.");
element("stop").onclick = () => finish("stop", ({ saved }) =>
  `Stopped. Nothing was sealed. ${saved ? "Your work is saved: run the same command to go on." : "You can close this page."}`);
window.onbeforeunload = (event) => {
  if (unsent.size) event.preventDefault();
};
setZoom(0);
const linked = Number(location.hash.slice(1)) - 1;
show(pages[linked] ? linked : Math.max(firstUnchecked(), 0));
