//! One person's Chromium, driven through ChromeDriver.

use std::{
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use fantoccini::{
    Client, ClientBuilder, Locator, elements::Element, wd::WebDriverCompatibleCommand,
};
use hyper_util::client::legacy::connect::HttpConnector;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::{Pid, Uid},
};
use reqwest::{Method, Url};
use serde_json::{Value, json};

use crate::support::{Port, Shop, eventually, installed, until};

/// Every browser stands here, eight hours ahead of the servers.
pub const ZONE: &str = "Asia/Shanghai";
pub const PHONE: (u32, u32) = (360, 740);
pub const DESK: (u32, u32) = (1280, 800);

#[derive(Clone, Copy)]
pub struct Device {
    pub language: &'static str,
    pub size: (u32, u32),
    pub runs_scripts: bool,
}

impl Default for Device {
    fn default() -> Self {
        Self { language: "en-GB", size: DESK, runs_scripts: true }
    }
}

pub struct Browser {
    pub client: Client,
    /// The console's address, with its last slash.
    pub root: String,
    /// It has the file that stands in for the camera, and the downloads.
    pub dir: PathBuf,
    processes: Pid,
}

/// A command of Chromium's own protocol.
#[derive(Debug)]
struct DevTools(Value);

impl WebDriverCompatibleCommand for DevTools {
    fn endpoint(
        &self,
        base: &Url,
        session: Option<&str>,
    ) -> Result<Url, <Url as std::str::FromStr>::Err> {
        base.join(&format!("session/{}/goog/cdp/execute", session.unwrap()))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.0.to_string()))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = killpg(self.processes, Signal::SIGKILL);
    }
}

impl Browser {
    pub async fn open(shop: &Shop, root: &str, device: Device) -> Self {
        let dir = shop.dir().join(format!("b{:04x}", rand::random::<u16>()));
        std::fs::create_dir(&dir).unwrap();
        // Left to itself, it takes a port that is free for IPv6, and fails if IPv4 has that in use.
        let (mut command, port) = (Command::new("chromedriver"), Port::claim());
        command
            .arg(format!("--port={}", port.address.port()))
            .env("TZ", ZONE)
            .env("TMPDIR", &dir)
            .process_group(0);
        let driver = shop.adopt("chromedriver", command);
        until("ChromeDriver listens", async || driver.stdout().contains("started successfully"))
            .await;

        let mut flags = vec![
            format!("--accept-lang={}", device.language),
            format!("--use-file-for-fake-video-capture={}", dir.join("camera.y4m").display()),
            // It then looks up no other host, and it ends with its driver.
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost".into(),
            "--remote-debugging-pipe".into(),
        ];
        let plain = "--headless --disable-gpu --disable-quic --no-proxy-server --disable-component-update \
            --disable-dev-shm-usage --hide-scrollbars --use-fake-device-for-media-stream --use-fake-ui-for-media-stream";
        flags.extend(plain.split_whitespace().map(String::from));
        // Chromium does not start as root with its sandbox.
        flags.extend(Uid::effective().is_root().then(|| "--no-sandbox".into()));
        let preferences = json!({
            "download.default_directory": dir,
            "profile.managed_default_content_settings.javascript": if device.runs_scripts { 1 } else { 2 },
        });
        let wanted = json!({ "goog:chromeOptions": { "args": flags, "prefs": preferences } });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(wanted.as_object().unwrap().clone());
        let client = builder
            .connect(&format!("http://{}", port.address))
            .await
            .expect("Chromium did not start");
        let browser = Self {
            client,
            root: root.into(),
            dir,
            processes: Pid::from_raw(driver.pid().cast_signed()),
        };
        browser.resize(device.size).await;
        browser
    }

    pub async fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.client
            .issue_cmd(DevTools(json!({ "cmd": command, "params": parameters })))
            .await
            .unwrap()
    }

    pub async fn resize(&self, (width, height): (u32, u32)) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
    }

    pub async fn run(&self, script: &str) -> Value {
        self.client.execute(script, Vec::new()).await.unwrap()
    }

    /// `path` is an address, or a page of the console.
    pub async fn go(&self, path: &str) {
        let url =
            if path.starts_with("http") { path.into() } else { format!("{}{path}", self.root) };
        self.client.goto(&url).await.unwrap();
        self.settle().await;
    }

    /// Waits until no page is loading and no form is on its way.
    pub async fn settle(&self) {
        let is_still =
            "return document.readyState == 'complete' && !document.querySelector('[aria-busy]')";
        until("the page is still", async || {
            self.client.execute(is_still, Vec::new()).await.is_ok_and(|it| it == true)
        })
        .await;
    }

    /// The page within the console.
    pub async fn path(&self) -> String {
        self.client.current_url().await.unwrap().as_str().replace(&self.root, "")
    }

    /// What the page shows, on one line. It fails on a message that has no words.
    pub async fn text(&self) -> String {
        let text = self
            .client
            .execute("return document.body.innerText", Vec::new())
            .await
            .unwrap_or_default();
        let text =
            text.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(!text.contains('⟦') && !text.contains("{$"), "words are missing in: {text}");
        text
    }

    /// Waits until the page shows this.
    pub async fn sees(&self, wanted: &str) {
        let waiting = until("it shows", async || self.text().await.contains(wanted));
        if tokio::time::timeout(std::time::Duration::from_secs(45), waiting).await.is_err() {
            panic!("{} does not show {wanted:?}, but: {}", self.path().await, self.text().await);
        }
    }

    pub async fn lacks(&self, unwanted: &str) {
        let text = self.text().await;
        assert!(!text.contains(unwanted), "the page shows {unwanted:?}: {text}");
    }

    async fn find(&self, path: &str) -> Element {
        match self.client.find(Locator::XPath(path)).await {
            Ok(element) => element,
            Err(error) => panic!("{error}: {path} in {}", self.text().await),
        }
    }

    /// Clicks the link, the button, the heading or the choice with this text. The page's own come before the menu's.
    pub async fn press(&self, text: &str) {
        let named = format!(
            "*[self::a or self::button or self::summary or self::label][normalize-space()=\"{text}\"]"
        );
        self.click(Locator::XPath(&format!(
            "(//main//{named} | //{named}[not(//main//{named})])[1]"
        )))
        .await;
    }

    pub async fn click(&self, what: Locator<'_>) {
        // A live page may replace the element between the two steps.
        for _ in 0..3 {
            let element = self.client.find(what).await;
            let Ok(element) = element else {
                panic!("there is no {what:?} in {}", self.text().await)
            };
            match element.click().await {
                Err(error) if error.is_stale_element_reference() => {}
                clicked => return clicked.map(|()| self.settle()).unwrap().await,
            }
        }
        panic!("{what:?} cannot be clicked");
    }

    pub async fn field(&self, label: &str) -> Element {
        self.find(&format!("//*[@id=//label[normalize-space(text())=\"{label}\"]/@for]")).await
    }

    pub async fn fill(&self, label: &str, text: &str) {
        let field = self.field(label).await;
        match field.prop("type").await.unwrap().unwrap().as_str() {
            "select-one" => field.select_by_label(text).await.unwrap(),
            // The keys that these take depend on the browser's own language.
            "date" | "datetime-local" => {
                let set = self
                    .client
                    .execute("arguments[0].value = arguments[1]", vec![json!(field), text.into()]);
                set.await.unwrap();
            }
            _ => {
                field.clear().await.unwrap();
                field.send_keys(text).await.unwrap();
            }
        }
    }

    pub async fn value(&self, label: &str) -> String {
        self.field(label).await.prop("value").await.unwrap().unwrap()
    }

    /// The error that stands beside a field, as a screen reader finds it.
    pub async fn error(&self, label: &str) -> String {
        let field = self.field(label).await;
        assert_eq!(
            field.attr("aria-invalid").await.unwrap().as_deref(),
            Some("true"),
            "{}",
            self.text().await
        );
        let about = field.attr("aria-describedby").await.unwrap().unwrap();
        self.find(&format!("//*[@id='{about}']/p[1]")).await.text().await.unwrap()
    }

    pub async fn read(&self, selector: &str) -> String {
        self.client.find(Locator::Css(selector)).await.unwrap().text().await.unwrap()
    }

    pub async fn scan(&self, text: &str) {
        self.type_keys(text).await;
        self.settle().await;
    }

    /// Types into whatever has the focus, and presses Enter, as a hand scanner does.
    pub async fn type_keys(&self, text: &str) {
        use fantoccini::actions::{InputSource, KeyAction, KeyActions};
        let press = |keys: KeyActions, value| {
            keys.then(KeyAction::Down { value }).then(KeyAction::Up { value })
        };
        let keys = text.chars().chain(['\u{e007}']).fold(KeyActions::new("scanner".into()), press);
        self.client.perform_actions(keys).await.unwrap();
    }

    pub async fn search(&self, text: &str) {
        self.find("//input[@name='q']").await.send_keys(&format!("{text}\u{e007}")).await.unwrap();
        self.settle().await;
    }

    /// Presses a link, and gives the file that comes.
    pub async fn download(&self, text: &str) -> String {
        self.press(text).await;
        let is_whole =
            |path: &PathBuf| path.extension().is_some_and(|end| end == "csv" || end == "json");
        let find = async || {
            std::fs::read_dir(&self.dir).unwrap().map(|entry| entry.unwrap().path()).find(is_whole)
        };
        let file = eventually("the download is there", find).await;
        (std::fs::read_to_string(&file).unwrap(), std::fs::remove_file(&file)).0
    }

    /// Holds a QR code before the camera.
    pub fn hold_up(&self, text: &str) {
        const SIDE: usize = 480;
        let code = qrcode::QrCode::new(text).unwrap();
        let (modules, scale) = (code.width(), SIDE / (code.width() + 12));
        let module = |at: usize| (at / scale).checked_sub(6).filter(|it| *it < modules);
        let is_dark =
            |x, y| module(x).zip(module(y)).is_some_and(|at| code[at] == qrcode::Color::Dark);
        let mut film =
            format!("YUV4MPEG2 W{SIDE} H{SIDE} F10:1 Ip A1:1 C420jpeg\nFRAME\n").into_bytes();
        film.extend(
            (0..SIDE * SIDE).map(|at| if is_dark(at % SIDE, at / SIDE) { 50 } else { 190 }),
        );
        film.extend([128; SIDE * SIDE / 2]);
        std::fs::write(self.dir.join("camera.y4m"), film).unwrap();
    }

    /// The text of the QR code that the page shows, read from its pixels.
    pub async fn qr_code(&self) -> String {
        const SIDE: usize = 400;
        let script = format!(
            "const canvas = new OffscreenCanvas({SIDE}, {SIDE}).getContext('2d');
             canvas.drawImage(document.querySelector('.secret img'), 0, 0, {SIDE}, {SIDE});
             return Array.from(canvas.getImageData(0, 0, {SIDE}, {SIDE}).data.filter((_, at) => at % 4 == 0))"
        );
        let pixels: Vec<u8> = serde_json::from_value(self.run(&script).await).unwrap();
        let mut image =
            rqrr::PreparedImage::prepare_from_greyscale(SIDE, SIDE, |x, y| pixels[y * SIDE + x]);
        image.detect_grids()[0].decode().unwrap().1
    }

    /// What axe-core finds, and whether the page is wider than the screen.
    pub async fn faults(&self) -> Vec<String> {
        if self.run("return typeof axe").await == "undefined" {
            let axe = installed("browser/node_modules/axe-core/axe.min.js");
            self.run(&std::fs::read_to_string(axe).expect("scripts/test installs axe-core")).await;
        }
        let found = self.run(
            "const { scrollWidth, clientWidth } = document.documentElement;
             return axe.run({ resultTypes: ['violations'], preload: false }).then(({ violations }) => violations
                 .map(it => `${it.impact} ${it.id} at ${it.nodes.map(node => node.target).join(', ')}`)
                 .concat(scrollWidth > clientWidth ? [`${scrollWidth} px wide`] : []))",
        );
        serde_json::from_value(found.await).unwrap()
    }

    pub async fn photograph(&self, file: &Path) {
        let size = self
            .run("const it = document.documentElement; return [it.clientWidth, it.scrollHeight]")
            .await;
        let clip = json!({ "x": 0, "y": 0, "width": size[0], "height": size[1], "scale": 1 });
        let shot = self
            .devtools(
                "Page.captureScreenshot",
                json!({ "captureBeyondViewport": true, "clip": clip }),
            )
            .await;
        std::fs::write(file, BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap())
            .unwrap();
    }
}
