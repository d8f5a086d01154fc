// The menu of models, by the names of their languages.

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

function languageOf({ language }) {
  try {
    return LANGUAGES.of(language ?? "");
  } catch {
    return "Unnamed language"; // a user's own model may give anything, or nothing
  }
}

const DETECT = "Detect the language";

export function labelOf(name, model) {
  return `${languageOf(model)} (${name})${model.non_commercial ? ", non-commercial" : ""}`;
}

export function fillMenu(menu, models, search, chosen) {
  const options = Object.entries(models)
    .filter(([name, model]) => labelOf(name, model).toLowerCase().includes(search.trim().toLowerCase()))
    .sort(([, one], [, other]) => languageOf(one).localeCompare(languageOf(other)))
    .map(([name, model]) => {
      const label = labelOf(name, model) + (model.problem ? `: ${model.problem}` : "");
      const option = new Option(label, name, false, name === chosen && !model.problem);
      return Object.assign(option, { disabled: Boolean(model.problem) });
    });
  if (DETECT.toLowerCase().startsWith(search.trim().toLowerCase())) {
    options.push(new Option(DETECT, "auto", false, chosen === "auto"));
  }
  menu.replaceChildren(...options);
}
