"use strict";
// The examples are all in the page; this only decides which of them show.
(() => {
  const form = document.getElementById("filters");
  if (!form) return;
  const PAGE = 20;
  const more = document.getElementById("more");
  const count = document.getElementById("shown");
  const selects = [...form.querySelectorAll("select")];
  const query = form.querySelector("input");

  const textWithout = (item, tag) => {
    const copy = item.cloneNode(true);
    copy.querySelectorAll(tag).forEach((node) => node.remove());
    return copy.textContent;
  };
  // A phrase is looked for in the text before the edit and in the text after it.
  const searchable = new Map();
  const holds = (item, phrase) => {
    if (!searchable.has(item)) {
      const both = `${textWithout(item, "ins")} ${textWithout(item, "del")}`;
      searchable.set(item, both.replace(/\s+/g, " ").toLowerCase());
    }
    return searchable.get(item).includes(phrase);
  };

  const items = [...document.querySelectorAll("#example-list > li")];
  let limit = PAGE;
  const update = () => {
    const phrase = query.value.trim().replace(/\s+/g, " ").toLowerCase();
    let matches = 0;
    for (const item of items) {
      const fits =
        selects.every(({ name, value }) => !value || item.dataset[name].split(" ").includes(value)) &&
        (!phrase || holds(item, phrase));
      if (fits) matches += 1;
      item.hidden = !fits || matches > limit;
    }
    count.textContent = matches
      ? `Showing ${Math.min(limit, matches)} of ${matches.toLocaleString("en")} that match.`
      : "No example matches.";
    more.hidden = matches <= limit;
  };

  form.addEventListener("input", () => {
    limit = PAGE;
    update();
  });
  more.addEventListener("click", () => {
    limit += 5 * PAGE;
    update();
  });
  form.hidden = false;
  update();
})();

// In a notebook's frame a link to "#section" would load the notebook's own address.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
  });
}
