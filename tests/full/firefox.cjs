// Usage: node firefox.cjs FIREFOX URL. Types a wrong and a right momentum rule, and prints JSON.
// Playwright drives only its own patched Firefox, so this uses Puppeteer and WebDriver BiDi.
const { launch } = require("puppeteer-core");

async function main(executablePath, url) {
  const browser = await launch({ browser: "firefox", executablePath });
  try {
    const page = await browser.newPage(), errors = [], statuses = [], box = "[data-exercise=momentum]";
    page.on("pageerror", (error) => errors.push(error.message));
    page.setDefaultTimeout(120_000);
    await page.setViewport({ width: 1280, height: 850 });
    await page.goto(url);
    const readPicture = () => page.$$eval(".panels canvas", (all) => all.map((x) => x.toDataURL()).join());
    await page.waitForFunction(() => !document.querySelector(".explorer:not(:has(.control))"));
    const before = await readPicture();
    await page.focus("input[type=range]");
    await page.keyboard.press("Home");
    const isRedrawn = before !== await readPicture();
    await page.$eval(box, (x) => x.scrollIntoView());
    for (const body of ["while True: pass", "return w - lr * g, v", "v = beta * v + g\nreturn w - lr * v, v"]) {
      await (await page.waitForSelector(`${box} .cm-content`)).click();
      await page.keyboard.down("Control");
      await page.keyboard.press("a");
      await page.keyboard.up("Control");
      await page.keyboard.type(`def my_momentum(w, g, v=0.0, *, lr, beta=0.9):\n${body}`);
      await page.click(`${box} [data-action=check]`);
      const result = await page.waitForSelector(`${box} .result[data-status]:not([data-status=busy])`);
      statuses.push(await result.evaluate((x) => x.dataset.status));
    }
    const scrollingFormulas = await page.$$eval("span.math", (all) => all.filter((x) => getComputedStyle(x).overflowX !== "visible").length);
    console.log(JSON.stringify({ errors, isRedrawn, statuses, scrollingFormulas }));
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
