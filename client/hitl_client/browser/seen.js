// Runs in the agent's page when its picture is taken. The object remembers what was where, so that a click on
// the picture is carried out only on what the person saw. It goes when the page's document does.
() => {
  const CONTROLS = `a[href], button, input, select, textarea, label, summary, iframe, [contenteditable], [onclick],
    [role=button], [role=link], [role=checkbox], [role=radio], [role=switch], [role=tab], [role=menuitem], [role=option]`;
  const BUTTONS = "button, input:is([type=submit], [type=button], [type=reset], [type=image]), [role=button]";
  const NO_TEXT = `${BUTTONS}, body, a, summary, [type=checkbox], [type=radio], [role=link]`;
  // Ids and names that a framework makes up, and that the next visit will not have.
  const MADE_UP = /\d{3}|[:«»]|^_r_|(?=[a-z]*\d[a-z]+\d)[a-z\d]{5}|^(ember|mui|radix|react|headlessui|mat|ng)[-_\d]/i;

  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const lineOf = (node) => (node ? [node, ...lineOf(parentOf(node))] : []);
  const within = (root) => [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);

  function innermost(pick) {
    let found = pick(document);
    for (let inner; found?.shadowRoot && (inner = pick(found.shadowRoot)) && inner !== found; ) found = inner;
    return found;
  }
  const elementAt = (x, y) => innermost((root) => root.elementFromPoint(x, y));

  function nameOf(element) {
    const ownText = element.matches("input") ? element.matches(BUTTONS) && element.value : !element.matches("select, textarea, [contenteditable]") && element.innerText;
    const label = element.getAttribute("aria-label") || element.labels?.[0]?.innerText || ownText;
    return tidy(label || element.getAttribute("placeholder") || element.getAttribute("title") || "");
  }
  const kindOf = (element) => `${element.localName} ${element.matches(CONTROLS) ? nameOf(element) : ""}`;

  // Best first. None goes by position or by class, which the site's next release would change.
  function selectorsOf(element) {
    const [tag, name] = [CSS.escape(element.localName), nameOf(element)];
    const by = (attribute, prefix = tag) => {
      const value = element.getAttribute(attribute);
      return value && !MADE_UP.test(value) && `${prefix}[${attribute}=${JSON.stringify(value)}]`;
    };
    const role = element.getAttribute("role") || (element.matches(BUTTONS) && "button") || (element.matches("a[href]") && "link") ||
      (element.matches("[type=checkbox], [type=radio]") && element.type) || (element.matches("input, textarea") && "textbox");
    const quoted = name && name.length <= 80 && JSON.stringify(name);
    return [
      ...["data-testid", "data-test", "data-qa", "data-cy"].map((attribute) => by(attribute, "")),
      by("id") && `#${CSS.escape(element.getAttribute("id"))}`,
      by("name"),
      quoted && /^[a-z]+$/.test(role || "") && `role=${role}[name=${quoted}]`,
      ...["aria-label", "placeholder", "title", "alt"].map((attribute) => by(attribute)),
      quoted && `${tag}:text-is(${quoted})`,
    ].filter(Boolean);
  }

  // Boxes and points are in the document's CSS pixels.
  const scrolled = { left: scrollX, top: scrollY };
  const view = { x: visualViewport.pageLeft, y: visualViewport.pageTop, width: visualViewport.width, height: visualViewport.height, scale: visualViewport.scale };
  const boxes = within(document).filter((each) => each.checkVisibility?.({ visibilityProperty: true }) ?? true).map((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const onTop = element.matches(CONTROLS) && lineOf(elementAt(left + width / 2, top + height / 2)).includes(element);
    return { kind: kindOf(element), x: left + scrollX, y: top + scrollY, width, height, onTop };
  });
  const holds = (box, x, y) => x >= box.x - 1 && x <= box.x + box.width + 1 && y >= box.y - 1 && y <= box.y + box.height + 1;
  const href = location.href;

  return {
    facts: () => ({ href, view }),
    isCurrent: () => location.href === href,
    takesText: () => !(innermost((root) => root.activeElement)?.matches(NO_TEXT) ?? true),

    // Brings a point into view, and describes what is there. Null if that is not what the picture showed.
    aim({ x, y }) {
      const inView = x >= view.x && x < view.x + view.width && y >= view.y && y < view.y + view.height;
      scrollTo({ ...(inView ? scrolled : { left: x - view.width / 2, top: y - view.height / 2 }), behavior: "instant" });
      const line = lineOf(elementAt(x - scrollX, y - scrollY));
      const target = line.find((each) => each.matches(CONTROLS)) ?? line[0];
      const there = boxes.filter((box) => holds(box, x, y));
      const shown = there.some((box) => box.onTop) ? there.filter((box) => box.onTop) : there;
      if (!target || !shown.some((box) => box.kind === kindOf(target))) return null;
      this.target = target;
      const isCaptcha = line.some((each) => !each.matches("html, body, form") && /captcha|turnstile/i.test(`${each.localName} ${each.getAttribute("id")} ${each.getAttribute("class")}`));
      return {
        x: x - visualViewport.pageLeft,
        y: y - visualViewport.pageTop,
        name: nameOf(target).slice(0, 200),
        isField: (target.control ?? target).matches(`:is(input, textarea, select, [contenteditable]):not(${NO_TEXT})`),
        selectors: isCaptcha || target.matches("html, body, iframe, canvas") ? [] : selectorsOf(target),
      };
    },
  };
}
