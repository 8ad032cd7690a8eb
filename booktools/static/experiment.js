// The listening experiment. DESIGN, with the sounds, is written by booktools/experiment.py.
// A `run` is { id, name, order, answers }: `order` holds indices into DESIGN.stimuli, and
// `answers` a "b" or "p" for each trial so far. Both start with the practice trials.
(() => {
  const box = document.querySelector(".experiment");
  const part = (selector) => box.querySelector(selector);
  const control = (name) => part(`[name="${name}"]`);

  const { stimuli, blocks, columns } = DESIGN;
  const VOTS = [...new Set(stimuli.map(({ VOT }) => VOT))];
  const LENGTHS = [...new Set(stimuli.map(({ VL }) => VL))];
  const indexOf = (VOT, VL) => stimuli.findIndex((each) => each.VOT === VOT && each.VL === VL);
  const CLEAR = LENGTHS.flatMap((VL) => [indexOf(VOTS[0], VL), indexOf(VOTS.at(-1), VL)]);
  const PRACTICE = CLEAR.length;
  const TRIALS = blocks * stimuli.length;
  const STORAGE_KEY = "cuelearn-experiment";
  const PATIENCE = 5000; // ms, after which a sound that has not ended has failed

  // ---- The run, and keeping it

  function shuffled(items) {
    const keyed = items.map((item) => [Math.random(), item]);
    return keyed.sort(([a], [b]) => a - b).map(([, item]) => item);
  }

  function newRun() {
    const [number] = crypto.getRandomValues(new Uint32Array(1));
    const order = Array.from({ length: blocks }, () => shuffled([...stimuli.keys()])).flat();
    const id = `run-${number.toString(16).padStart(8, "0")}`;
    return { id, name: "", order: [...shuffled(CLEAR), ...order], answers: [] };
  }

  function storedRun() {
    try {
      const found = JSON.parse(localStorage.getItem(STORAGE_KEY));
      const isWhole =
        /^run-\w+$/.test(found.id) &&
        typeof found.name === "string" &&
        found.order.length === PRACTICE + TRIALS &&
        found.order.every((index) => stimuli[index]) &&
        found.answers.every((answer, i) => ["b", "p"].includes(answer) && i < found.order.length);
      return isWhole ? found : null;
    } catch {
      return null; // there is none, or this browser keeps nothing
    }
  }

  function store() {
    try {
      if (run) localStorage.setItem(STORAGE_KEY, JSON.stringify(run));
      else localStorage.removeItem(STORAGE_KEY);
    } catch {
      part(".storage").textContent = "It will not let this page keep your answers: do not reload.";
    }
  }

  function scoredTrials() {
    const trials = run.answers.map((response, i) => ({ ...stimuli[run.order[i]], response }));
    return trials.slice(PRACTICE).map((trial, i) => ({ ...trial, trial: i + 1 }));
  }

  let run = storedRun();

  // ---- Sound

  // One element plays everything: a phone lets it go on once a tap has started it.
  const player = new Audio();
  let cancelSound = () => {};

  // Calls `onHeard` only if the sound plays to its end.
  function play(index, onHeard, onFailed) {
    cancelSound();
    let isCurrent = true;
    const finish = (then) => () => {
      if (!isCurrent) return;
      cancelSound();
      then();
    };
    const timer = setTimeout(finish(onFailed), PATIENCE);
    cancelSound = () => {
      isCurrent = false;
      clearTimeout(timer);
      player.pause();
    };
    player.onended = finish(onHeard);
    player.onerror = finish(onFailed);
    player.src = stimuli[index].url;
    player.play().catch(finish(onFailed));
  }

  // ---- Screens

  function show(screen, status = "", problem = "") {
    cancelSound();
    allowAnswer(false);
    const hadFocus = box.contains(document.activeElement);
    const isNew = box.dataset.screen !== screen;
    box.dataset.screen = screen;
    for (const each of box.querySelectorAll("[data-screens]")) {
      each.hidden = !each.dataset.screens.split(" ").includes(screen);
    }
    part(".status").textContent = status;
    part(".problem").textContent = problem;
    if (run) showProgress();
    if (hadFocus && isNew) {
      box.focus({ preventScroll: true }); // the button that had it is now hidden
      box.scrollIntoView({ block: "nearest", behavior: "instant" });
    }
  }

  function showProgress() {
    const scored = run.answers.length - PRACTICE;
    const [kind, done, all] = scored < 0 ? ["Practice", scored + PRACTICE, PRACTICE] : ["Trial", scored, TRIALS];
    part(".count").textContent = `${kind} ${Math.min(done + 1, all)} of ${all}`;
    Object.assign(part("progress"), { max: all, value: done });
    for (const each of box.querySelectorAll(".saving")) each.hidden = scored < 1;
    control("save").classList.toggle("main", scored === TRIALS);
    control("listener").value = run.name;
  }

  // The screen for a run that is not under way. It never makes a sound.
  function rest(status = "Paused. Your place is kept.") {
    if (!run) return show("volume");
    if (run.answers.length < run.order.length) return show("paused", status);
    show("done", "Finished. Here are your curves, beside the two models’. Save your trials below.");
    showResults();
  }

  // ---- Trials

  // The buttons are not `disabled`, which would take the keyboard's focus from them.
  function allowAnswer(isAllowed) {
    for (const name of "bp") control(name).setAttribute("aria-disabled", !isAllowed);
  }

  function startTrial(feedback = "") {
    show("trial", feedback);
    const problem = "The sound did not play, so nothing was scored. Check your audio, then continue.";
    play(run.order[run.answers.length], () => allowAnswer(true), () => show("paused", "", problem));
  }

  function answer(response) {
    if (control(response).getAttribute("aria-disabled") === "true") return;
    const word = stimuli[run.order[run.answers.length]].VOT === VOTS[0] ? "beer" : "pier";
    const done = run.answers.push(response);
    store();
    const feedback = `${word[0] === response ? "Yes, the" : "The"} last word was meant as “${word}”.`;
    const briefing = "Practice is over. From now on some words are unclear, and no answer is wrong.";
    if (done < PRACTICE) startTrial(feedback);
    else if (done === PRACTICE) rest(`${feedback} ${briefing}`);
    else if (done < run.order.length) startTrial();
    else rest();
  }

  // ---- Results

  function showResults() {
    const trials = scoredTrials();
    const piers = (VOT, VL) =>
      trials.filter((each) => each.VOT === VOT && each.VL === VL && each.response === "p").length;
    part("tbody").replaceChildren();
    for (const VOT of VOTS) {
      const row = part("tbody").insertRow();
      for (const text of [VOT, ...LENGTHS.map((VL) => `${piers(VOT, VL)} of ${blocks}`)]) {
        row.insertCell().textContent = text;
      }
    }

    // The chapter's own figure, with the reader in its first panel. charts.js draws it.
    const spec = JSON.parse(document.querySelector(".tag_experiment-chart figure.chart script").text);
    const models = spec.datasets[spec.data.name].filter(({ place }) => place > 0);
    const own = stimuli.map(({ VOT, VL }) => ({ panel: "You", place: 0, VOT, VL, p: piers(VOT, VL) / blocks }));
    spec.datasets[spec.data.name] = [...own, ...models];
    spec.description = "Your share of “pier” answers against VOT for each vowel, beside the two models’.";
    const figure = Object.assign(document.createElement("figure"), { className: "chart" });
    figure.setAttribute("aria-label", spec.description);
    figure.innerHTML = '<script type="application/json"></script><div></div>';
    figure.firstChild.text = JSON.stringify(spec);
    chartsDrawn = chartsDrawn.then(() => part(".results").replaceChildren(figure)).then(drawAll);
  }

  // A leading apostrophe stops a spreadsheet taking a name for a formula, a number or a date.
  function nameAsText() {
    const name = run.name.replace(/\p{Cc}/gu, " ").trim() || "anonymous";
    const isValue =
      /^(true|false|n\/?a|nan|null|none|inf(inity)?)$/i.test(name) ||
      /^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d/i.test(name);
    const text = /^\p{L}/u.test(name) && !isValue ? name : `'${name}`;
    return `"${text.replaceAll('"', '""')}"`;
  }

  function save() {
    const rows = scoredTrials().map((trial) => ({ ...trial, name: nameAsText(), run: run.id }));
    const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
    // The byte-order mark tells Excel that the text is UTF-8. saveSource is in page.js.
    saveSource(`${run.id}.csv`, `\ufeff${lines.join("\r\n")}\r\n`);
    part(".status").textContent = `Look for ${run.id}.csv in your downloads.`;
  }

  // ---- Controls

  function checkVolume(VOT) {
    show("volume");
    const onFailed = () => show("volume", "", "The sound did not play. Check your audio, and try again.");
    play(indexOf(VOT, LENGTHS.at(-1)), () => (control("begin").disabled = false), onFailed);
  }

  const actions = {
    "hear-b": () => checkVolume(VOTS[0]),
    "hear-p": () => checkVolume(VOTS.at(-1)),
    begin() {
      run = newRun();
      store();
      startTrial();
    },
    b: () => answer("b"),
    p: () => answer("p"),
    pause: () => rest(),
    resume: () => startTrial(),
    save,
    restart() {
      if (!confirm("Erase your answers from this browser, and start again?")) return;
      run = null;
      store();
      rest();
    },
  };
  for (const [name, action] of Object.entries(actions)) control(name).onclick = action;

  control("listener").oninput = ({ target }) => {
    run.name = target.value;
    store();
  };

  addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (event.repeat || isShortcut || event.target.closest("input, textarea")) return;
    // A keyboard with no Latin letters answers by where B and P would be.
    const key = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
    if (/^[bp]$/i.test(key)) answer(key.toLowerCase());
  });

  // Were two tabs to go on at once, each would overwrite the other's answers.
  addEventListener("storage", ({ key }) => {
    if (key !== STORAGE_KEY) return;
    run = storedRun();
    rest("Paused, because the experiment went on in another tab.");
  });

  rest("Welcome back. Your place has been kept.");
})();
