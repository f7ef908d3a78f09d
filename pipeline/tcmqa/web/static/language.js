// Sends the reader to this page in their language: the one they chose, or else the browser's.
(() => {
  const LANGUAGES = ["zh-Hans", "zh-Hant", "en"];
  const { lang, dataset } = document.documentElement;

  function addressIn(language) {
    const address = new URL(location.href);
    const suffix = language === "en" ? "html" : `${language}.html`;
    if (dataset.page) address.pathname = new URL(`${dataset.page}.${suffix}`, address).pathname;
    address.searchParams.set("lang", language);
    return address.href;
  }

  function ofBrowser() {
    const tag = navigator.languages.find((one) => /^(zh|en)\b/i.test(one)) ?? "en";
    if (!/^zh/i.test(tag)) return "en";
    return /hant|-(tw|hk|mo)/i.test(tag) && !/hans/i.test(tag) ? "zh-Hant" : "zh-Hans";
  }

  function remembered(chosen) {
    try {
      if (chosen) localStorage.setItem("tcmqa-language", chosen);
      return localStorage.getItem("tcmqa-language");
    } catch {
      return chosen; // a browser may keep nothing for files on disk
    }
  }

  const asked = LANGUAGES.find((one) => one === new URLSearchParams(location.search).get("lang"));
  const chosen = remembered(asked);
  // An address that names a language, by its file's name too, keeps it.
  const wanted = asked ?? (lang !== "en" ? lang : (LANGUAGES.find((one) => one === chosen) ?? ofBrowser()));
  if (wanted !== lang) location.replace(addressIn(wanted));

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-language]");
    if (link) link.href = addressIn(link.dataset.language);
  });
})();
