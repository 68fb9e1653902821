//! A real Chromium, driven through its DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Folder;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    last_id: u64,
    /// What the browser told without being asked.
    events: Vec<Value>,
    _profile: Folder,
}

/// Chromium reads commands from descriptor 3 and answers on 4. As root it has no sandbox to offer.
const LAUNCH: &str = r#"
    [ "$(id -u)" != 0 ] || set -- --no-sandbox "$@"
    exec "${CHROMIUM:-chromium}" --headless --remote-debugging-pipe --disable-gpu --no-first-run \
        --disable-quic --disable-background-networking --disable-component-update --disable-sync \
        --disable-back-forward-cache \
        --host-resolver-rules='MAP * ~NOTFOUND' "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

impl Browser {
    pub fn open(file: &str) -> Self {
        let profile = Folder::new();
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .arg(format!("--user-data-dir={}", profile.path("profile")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Self {
            replies: BufReader::new(process.stdout.take().unwrap()),
            process,
            session: Value::Null,
            last_id: 0,
            events: Vec::new(),
            _profile: profile,
        };
        let mut tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        tab["flatten"] = json!(true);
        browser.session = browser.call("Target.attachToTarget", tab)["sessionId"].take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.set_width(1280);
        browser.load(file);
        browser
    }

    /// Loads a file afresh. It may end in a place, such as `#frame=7`.
    pub fn load(&mut self, file: &str) {
        self.leave();
        self.navigate("Page.navigate", json!({ "url": format!("file://{file}") }));
    }

    pub fn leave(&mut self) {
        self.navigate("Page.navigate", json!({ "url": "about:blank" }));
    }

    pub fn reload(&mut self) {
        self.navigate("Page.reload", json!({}));
    }

    /// Comes back to the page that was left.
    pub fn come_back(&mut self) {
        let history = self.call("Page.getNavigationHistory", json!({}));
        let before = &history["entries"][history["currentIndex"].as_u64().unwrap() as usize - 1];
        self.navigate(
            "Page.navigateToHistoryEntry",
            json!({ "entryId": before["id"] }),
        );
    }

    /// Moves within the page by a script, such as `history.back()`.
    pub fn travel(&mut self, script: &str) {
        self.eval(&format!(
            "new Promise((done) => {{ addEventListener('popstate', () => done(), {{ once: true }}); {script} }})"
        ));
    }

    /// As if a link to a place were pasted in.
    pub fn go_to(&mut self, place: &str) {
        self.travel(&format!("location.hash = {place:?}"));
    }

    pub fn address(&mut self) -> String {
        self.eval("location.hash").as_str().unwrap().to_owned()
    }

    fn navigate(&mut self, method: &str, params: Value) {
        self.events.clear();
        self.call(method, params);
        let has_loaded = |events: &[Value]| {
            let mut since = events
                .iter()
                .skip_while(|it| it["method"] != "Page.frameNavigated");
            since.any(|it| it["method"] == "Page.loadEventFired")
        };
        while !has_loaded(&self.events) {
            let event = self.receive();
            self.events.push(event);
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        // If this fails, the missing reply says why.
        _ = write!(self.process.stdin.as_ref().unwrap(), "{command}\0");
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        let cure = "scripts/test installs it, and CHROMIUM may name another build or Chrome";
        assert_eq!(message.pop(), Some(0), "chromium is not running; {cure}");
        serde_json::from_slice(&message).unwrap()
    }

    /// The value of some JavaScript, once the page is drawn. Fails if the page has had an error or
    /// asked for any file but itself.
    pub fn eval(&mut self, script: &str) -> Value {
        let drawn = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";
        let expression = format!("{drawn}.then(() => {script})");
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        let count = |method: &str| {
            self.events
                .iter()
                .filter(|event| event["method"] == method)
                .count()
        };
        let counts = [
            "Runtime.exceptionThrown",
            "Log.entryAdded",
            "Network.requestWillBeSent",
        ]
        .map(count);
        assert!(matches!(counts, [0, 0, 0 | 1]), "{:#}", json!(self.events));
        reply["result"]["value"].take()
    }

    /// The visible text of each match.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({selector:?})].filter((it) => it.checkVisibility())"
        );
        serde_json::from_value(self.eval(&format!(
            "{all}.map((it) => it.innerText ?? it.textContent)"
        )))
        .unwrap()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// Scrolls to the first match, and gives its left, top, width and height in the window.
    pub fn place(&mut self, selector: &str) -> [f64; 4] {
        let script = format!(
            "{{ const it = document.querySelector({selector:?});
                it.scrollIntoView({{ block: 'nearest' }});
                const {{ x, y, width, height }} = it.getBoundingClientRect();
                return [x, y, width, height]; }}"
        );
        serde_json::from_value(self.eval(&script)).unwrap()
    }

    pub fn click(&mut self, selector: &str) {
        let [x, y, width, height] = self.place(selector);
        self.drag([x + width / 2.0; 2], y + height / 2.0);
    }

    pub fn drag(&mut self, [from, to]: [f64; 2], y: f64) {
        for (kind, x) in [
            ("mousePressed", from),
            ("mouseMoved", to),
            ("mouseReleased", to),
        ] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses keys, named as in `KeyboardEvent.key`.
    pub fn press(&mut self, keys: &[&str]) {
        for &key in keys {
            let (text, code) = match key {
                "Enter" => ("\r", 13),
                "Tab" => ("", 9),
                "Backspace" => ("", 8),
                _ if key.len() == 1 => (key, 0),
                _ => ("", 0),
            };
            for kind in ["keyDown", "keyUp"] {
                let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
    }

    /// Replaces the text in a box, as a user does.
    pub fn type_in(&mut self, selector: &str, text: &str) {
        self.eval(&format!(
            "{{ const box = document.querySelector({selector:?}); box.focus(); box.select(); }}"
        ));
        self.press(&["Backspace"]);
        self.call("Input.insertText", json!({ "text": text }));
        self.press(&["Enter"]);
    }

    pub fn value(&mut self, selector: &str) -> String {
        let value = self.eval(&format!("document.querySelector({selector:?}).value"));
        value.as_str().unwrap().to_owned()
    }

    /// Whether all of the first match is in the window.
    pub fn shows(&mut self, selector: &str) -> bool {
        self.eval(&format!(
            "{{ const it = document.querySelector({selector:?}).getBoundingClientRect();
                return it.width > 0 && it.left >= 0 && it.top >= -1 && it.right <= innerWidth && it.bottom <= innerHeight + 1; }}"
        )) == true
    }

    #[track_caller]
    pub fn assert_fits(&mut self, width: u32) {
        self.set_width(width);
        let script = "[...document.querySelectorAll('html, .card')].filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.id)";
        assert_eq!(self.eval(script), json!([]), "too wide for {width}");
    }

    /// Presses Tab until a match has the focus.
    pub fn tab_to(&mut self, selector: &str) {
        let arrived = (0..100).any(|_| {
            self.press(&["Tab"]);
            self.eval(&format!("document.activeElement.matches({selector:?})")) == true
        });
        assert!(arrived, "Tab never reaches {selector}");
    }

    pub fn set_width(&mut self, width: u32) {
        let size =
            json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", size);
    }
}

impl Drop for Browser {
    /// Chromium exits when its pipe closes, which `wait` sees to.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
