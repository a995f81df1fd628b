// Filters, pages and the chart's pointer. Without this script the page shows every row.

/**
 * The first element under `root` that matches. The templates guarantee that there is one.
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
function find(root, selector, kind) {
  const found = root.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** A section whose rows are filtered, and shown a page at a time. */
class List {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.size = Number(section.dataset.pageSize);
    this.search = find(section, "[type=search]", HTMLInputElement);
    this.rows = [...section.querySelectorAll("[data-tags]")];
    this.kept = this.rows;
    this.page = 0;
    section.addEventListener("input", () => this.filter());
    for (const button of section.querySelectorAll("button")) {
      button.addEventListener("click", () => {
        this.turnTo(this.page + Number(button.value));
        section.scrollIntoView();
      });
    }
    this.filter();
  }

  filter() {
    const tag = find(this.section, ":checked", HTMLInputElement).value;
    const words = this.search.value.toLowerCase().match(/\S+/g) ?? [];
    this.kept = this.rows.filter(
      (row) =>
        (row.getAttribute("data-tags") ?? "").includes(tag) &&
        words.every((word) => row.textContent.toLowerCase().includes(word)),
    );
    this.turnTo(0);
  }

  /** @param {number} page */
  turnTo(page) {
    const [start, total] = [page * this.size, this.kept.length];
    const end = Math.min(start + this.size, total);
    this.page = page;
    for (const row of this.section.querySelectorAll(".shown")) row.classList.remove("shown");
    for (const row of this.kept.slice(start, end)) row.classList.add("shown");
    const count = find(this.section, "output", HTMLOutputElement);
    count.value = total === 0 ? "Nothing matches" : `${start + 1} to ${end} of ${total}`;
    count.hidden = total > 0 && total <= this.size;
    for (const button of this.section.querySelectorAll("button")) {
      button.hidden = total <= this.size;
      button.disabled = button.value === "1" ? end === total : page === 0;
    }
  }

  /**
   * Goes to the page that has a row, and clears the filters if they hide it.
   * @param {Element} row
   */
  reveal(row) {
    if (!this.kept.includes(row)) {
      this.search.value = "";
      find(this.section, "[type=radio][value='']", HTMLInputElement).checked = true;
      this.filter();
    }
    this.turnTo(Math.floor(this.kept.indexOf(row) / this.size));
  }
}

const sections = [...document.querySelectorAll("section")];
const lists = sections.filter((it) => it.querySelector("[data-tags]")).map((it) => new List(it));

/** @param {string} hash */
function goTo(hash) {
  const row = document.getElementById(hash.slice(1))?.closest("[data-tags]");
  if (!row) return;
  lists.find((list) => list.section.contains(row))?.reveal(row);
  document.querySelector(".sought")?.classList.remove("sought");
  row.classList.add("sought");
  if (row instanceof HTMLDetailsElement) row.open = true;
  row.scrollIntoView();
}

/**
 * Names the iteration under the pointer, and goes to it on a click.
 * @param {HTMLElement} figure
 */
function followPointer(figure) {
  const chart = find(figure, ".chart", SVGSVGElement);
  const cursor = find(chart, ".cursor", SVGRectElement);
  const readout = find(figure, ".readout", HTMLElement);
  const iterations = [...document.querySelectorAll(".round")].reverse();
  /** @param {MouseEvent} event */
  const columnAt = (event) => {
    const { left, width } = chart.getBoundingClientRect();
    return Math.floor(((event.clientX - left) / width) * iterations.length);
  };
  chart.addEventListener("pointermove", (event) => {
    const iteration = iterations[columnAt(event)];
    if (!iteration) return;
    const [number, progress, commit] = ["h3", "b", "p"].map(
      (part) => find(iteration, part, HTMLElement).textContent,
    );
    cursor.setAttribute("x", String(columnAt(event)));
    cursor.setAttribute("width", "1");
    const title = number ? `Iteration ${number}` : "Before the first stamp";
    readout.textContent = [title, progress, commit].filter(Boolean).join(" · ");
  });
  chart.addEventListener("click", (event) => {
    const iteration = iterations[columnAt(event)];
    if (!iteration || (event.target instanceof Element && event.target.closest("a"))) return;
    location.hash = iteration.id;
    goTo(location.hash);
  });
}

const progress = document.getElementById("progress");
if (progress) followPointer(progress);

// A link to the current hash fires no hashchange event, so its click is handled here.
document.addEventListener("click", ({ target }) => {
  const href = target instanceof Element && target.closest("a")?.getAttribute("href");
  if (href === location.hash) goTo(href);
});
window.addEventListener("hashchange", () => goTo(location.hash));
goTo(location.hash);
