// A worker that turns a Mermaid or Vega-Lite source into SVG text. It has no DOM, and the page
// ends it if a picture takes too long.

const FONT = 'Arial, "Liberation Sans", Helvetica, sans-serif';
const DRAWERS = { mermaid: drawDiagram, "vega-lite": drawChart };

// The libraries arrive by `import`, so nothing here has a reason to fetch.
self.fetch = () => Promise.reject(new Error("A picture may not fetch anything."));

self.onmessage = async ({ data, ports: [port] }) => {
  const { language, source, scripts, theme, width } = JSON.parse(data);
  const answer = (value) => port.postMessage(JSON.stringify(value));
  let library;
  try {
    for (const url of scripts) library = await import(url);
  } catch {
    return answer({ failure: "download" });
  }
  answer({ started: true });
  try {
    answer(await DRAWERS[language](source, theme, width, library));
  } catch (error) {
    answer({ failure: error.failure ?? "source", said: String(error.message) });
  }
};

async function drawDiagram(source, theme, availableWidth) {
  const themeVariables = {
    darkMode: theme.isDark,
    background: theme.raised,
    primaryColor: theme.tint,
    primaryBorderColor: theme.accent,
    primaryTextColor: theme.text,
    secondaryColor: theme.bubble,
    tertiaryColor: theme.sunken,
    lineColor: theme.muted,
    textColor: theme.text,
    edgeLabelBackground: theme.raised,
    noteBkgColor: theme.bubble,
    noteTextColor: theme.text,
    fontSize: "14px",
  };
  // The base theme would derive these from the pale primary colour: all alike, or black on a dark page.
  for (const [at, color] of series(theme).entries()) {
    Object.assign(themeVariables, { [`pie${at + 1}`]: color, [`cScale${at}`]: color, [`cScaleLabel${at}`]: theme.raised });
  }
  Object.assign(themeVariables, { pieOpacity: 1, pieSectionTextColor: theme.raised, pieStrokeColor: theme.raised, pieOuterStrokeWidth: "0px" });
  themeVariables.xyChart = { plotColorPalette: series(theme).join() };
  const config = { theme: "base", look: "classic", themeVariables, securityLevel: "strict", deterministic: true };
  const { svg, width, height } = await mermaid.render("picture", source, { config, availableWidth });
  const description = ["accTitle", "accDescr"].map((name) => source.match(`${name}\\s*:(.+)`)?.[1].trim());
  return { svg: standalone(svg, width, height, theme), width, height, description: description.filter(Boolean).join(". ") };
}

async function drawChart(source, theme, room, { expressionInterpreter }) {
  const spec = JSON.parse(source);
  const lines = { domainColor: theme.edge, tickColor: theme.edge, gridColor: theme.line };
  const words = { labelColor: theme.muted, titleColor: theme.text, labelFontSize: 12, titleFontSize: 12 };
  const config = {
    background: theme.raised,
    font: FONT,
    view: { stroke: null },
    mark: { color: theme.accent },
    text: { color: theme.text },
    rule: { color: theme.muted },
    title: { color: theme.text, subtitleColor: theme.muted, fontSize: 14 },
    axis: { ...lines, ...words },
    legend: words,
    header: words,
    range: { category: series(theme) },
  };
  const isOneView = (spec.mark || spec.layer) && !["row", "column", "facet"].some((name) => spec.encoding?.[name]);
  if (isOneView && (spec.width ?? "container") === "container") {
    Object.assign(spec, { width: room, autosize: { type: "fit-x", contains: "padding" } });
    config.view.continuousHeight = 240;
  }
  if (spec.height === "container") delete spec.height;

  // Vega logs what goes wrong, and draws what is left: that would be an empty or a misleading chart.
  let failure;
  const logger = vega.logger(vega.Warn, undefined, (method, level, [error]) => {
    if (level === "ERROR") failure ??= error instanceof Error ? error : new Error(error);
  });
  const refuse = async (url) => {
    throw (failure ??= Object.assign(new Error(url), { failure: "address" }));
  };
  const sanitize = async (url, { context }) => (context === "href" ? { href: null } : refuse(url));
  const runtime = vega.parse(vegaLite.compile(spec, { config, logger }).spec, null, { ast: true });
  const view = new vega.View(runtime, { expr: expressionInterpreter, renderer: "none", loader: { load: refuse, sanitize }, logger });
  const svg = await view.toSVG().finally(() => view.finalize());
  if (failure) throw failure;
  const [width, height] = ["width", "height"].map((name) => Number(svg.match(` ${name}="([^"]+)"`)[1]));
  const description = [spec.title?.text ?? spec.title, spec.description].flat().filter((text) => typeof text === "string");
  return { svg, width, height, description: description.join(". ") };
}

function series({ accent }) {
  return [accent, "#c98211", "#4a82e4", "#d9594c", "#9a6cdb", "#7f9c2c", "#d6689f", "#868d89", "#2f9fc4", "#a5765a"];
}

// With a size and a background, so that a downloaded copy looks the same. Opened by itself, that copy
// would fetch a node's image, so the address goes.
function standalone(svg, width, height, theme) {
  const offline = svg.replace(/<image [^>]*>/g, (tag) => tag.replace(/ (xlink:)?href="(?!data:)[^"]*"/g, ""));
  return offline.replace(/<svg[^>]*>/, (tag) => {
    const sized = tag.replace(/ (width|height)="[^"]*"/g, "").replace("<svg", `<svg width="${width}" height="${height}"`);
    return sized.replace(' style="', ` style="background:${theme.raised};`);
  });
}
