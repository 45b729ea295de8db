//! The Lua scripts on their own: for each state of Redis and each call, the reply and the next state.
//!
//! A state is written as `name=value` words. `hold:` marks a member of the holds (`hold:2ann` is ann's
//! second unit), `-name` takes a field away, `_` in an order is a space,
//! and a value such as `@-60` is that many seconds from now, on Redis's clock.

use std::collections::BTreeMap;

use redis::{AsyncCommands, Script, aio::MultiplexedConnection};

use crate::support::{Shop, read_repository};

/// Far longer than a test takes, so that no hold lapses and no trust runs out by accident.
const HOLD_SECONDS: i64 = 600;
const TRUST_SECONDS: i64 = 300;
const MICROS: i64 = 1_000_000;

/// An open sale with two free units, whose one buyer is ann.
const OPEN: &str = "version=5 free=2 taken=1 cursor=1 starts_at= ends_at= paused=0 \
                    max_quantity=1 max_rebuys=0 members_scope= members_until= erasures=0 replaced=0 \
                    line=off line_refusal= read_at=@-100 \
                    confirmed_at=@-100 history=h1 newest_order=order-5 u:ann=order-5";

type State = BTreeMap<String, String>;

fn hold(unit: &str) -> String {
    let (number, user) = unit.split_at(unit.find(char::is_alphabetic).unwrap());
    format!("{number}u:{user}")
}

struct Sale {
    redis: MultiplexedConnection,
    keys: [String; 2],
    now_micros: i64,
}

impl Sale {
    async fn new() -> Self {
        let shop = Shop::unmigrated(Vec::new()).await;
        let (seconds, _): (i64, i64) = shop.redis_command(&["TIME"]).await;
        let keys = ["sale", "holds"].map(|name| shop.redis_key("coffee", name));
        Self { redis: shop.redis().await, keys, now_micros: seconds * MICROS }
    }

    fn value(&self, text: &str) -> String {
        let time = |seconds: &str| self.now_micros + seconds.parse::<i64>().unwrap() * MICROS;
        let spaced =
            || if text.starts_with("order") { text.replace('_', " ") } else { text.into() };
        text.strip_prefix('@').map_or(spaced(), |seconds| time(seconds).to_string())
    }

    /// `state` with the words of `changes` applied. The word `empty` takes everything away,
    /// and `plain` gives the snapshot of [`OPEN`] with no buyers.
    fn changed(&self, mut state: State, changes: &str) -> State {
        for word in changes.split_whitespace() {
            match word.split_once('=') {
                Some((name, value)) => drop(state.insert(name.into(), self.value(value))),
                None if word == "empty" => state.clear(),
                None if word == "plain" => {
                    state = self.changed(state, &format!("{OPEN} -u:ann newest_order="))
                }
                None => drop(state.remove(word.strip_prefix('-').unwrap()).unwrap()),
            }
        }
        state
    }

    /// Stores [`OPEN`] with `changes`, and returns that state.
    async fn set(&mut self, changes: &str) -> State {
        let state = self.changed(State::new(), &format!("{OPEN} {changes}"));
        let mut commands = redis::pipe();
        commands.del(&self.keys);
        for (name, value) in &state {
            match name.strip_prefix("hold:") {
                Some(user) => commands.zadd(&self.keys[1], hold(user), value),
                None => commands.hset(&self.keys[0], name, value),
            };
        }
        commands.exec_async(&mut self.redis).await.unwrap();
        state
    }

    /// The stored state. A time that a script took from the clock reads `now` or `new`.
    async fn state(&mut self) -> State {
        let just_after = |seconds: i64, micros: i64| {
            (0..100 * MICROS).contains(&(micros - self.now_micros - seconds * MICROS))
        };
        let mut state: State = self.redis.hgetall(&self.keys[0]).await.unwrap();
        if let Some(at) = state.get_mut("confirmed_at")
            && just_after(0, at.parse().unwrap())
        {
            *at = "now".into();
        }
        let holds: Vec<(String, f64)> =
            self.redis.zrange_withscores(&self.keys[1], 0, -1).await.unwrap();
        for (buyer, deadline) in holds {
            let is_new = just_after(HOLD_SECONDS, deadline as i64);
            let deadline = if is_new { "new".into() } else { deadline.to_string() };
            state.insert(format!("hold:{}", buyer.replacen("u:", "", 1)), deadline);
        }
        state
    }

    async fn run(&mut self, script: &str, arguments: &[String]) -> Vec<String> {
        let script = Script::new(&read_repository(&format!("lua/{script}.lua")));
        script.key(&self.keys).arg(arguments).invoke_async(&mut self.redis).await.unwrap()
    }

    /// Returns the start of the sale, and the buyers' verdicts as one text. A buyer is written as
    /// `ann`, `ann*QUANTITY`, `ann<REPLACED` or `ann+SCOPE+SCOPE`.
    async fn reserve(&mut self, users: &str) -> (String, String) {
        let (mut buyers, mut wishes) = (Vec::new(), Vec::new());
        for (user, position) in users.split(' ').zip(1..) {
            buyers.push(format!("u:{}", user.split(['*', '<', '+']).next().unwrap()));
            let after = |mark| user.split_once(mark).map(|(_, rest)| rest.to_owned());
            if user.contains(['*', '<', '+']) {
                let scopes = after('+').map(|scopes| scopes.replace('+', "\n") + "\n");
                let (quantity, replaces) =
                    (after('*').unwrap_or("1".into()), after('<').unwrap_or_default());
                wishes.extend([
                    format!("{position}"),
                    quantity,
                    replaces,
                    scopes.unwrap_or_default(),
                ]);
            }
        }
        let numbers = [HOLD_SECONDS * MICROS, TRUST_SECONDS * MICROS, buyers.len() as i64];
        let reply = self
            .run("reserve", &[numbers.map(|it| it.to_string()).to_vec(), buyers, wishes].concat())
            .await;
        (reply[0].clone(), reply[4..].join(" "))
    }

    /// Sends the snapshot of [`OPEN`] with `changes`. Those may also name buyers as `u:NAME=ORDER`,
    /// holds to remove as `settled=A,B`, a move of the cursor as `from` and `to`, and `replaces`.
    async fn sync(&mut self, changes: &str) -> String {
        let defaults = format!("{OPEN} -u:ann replaces= from= to= settled=");
        let call = self.changed(State::new(), &format!("{defaults} {changes}"));
        let fields = "version free taken starts_at ends_at paused max_quantity max_rebuys members_scope \
                      members_until erasures line line_refusal read_at";
        let snapshot: Vec<_> =
            fields.split(' ').map(|name| [name.into(), call[name].clone()]).collect();
        let buyers = call.iter().filter(|(name, _)| name.starts_with("u:"));
        let (later, first): (Vec<_>, Vec<_>) = buyers.partition(|(_, order)| order.contains(' '));
        let settled: Vec<_> = call["settled"].split_terminator(',').map(hold).collect();
        let buyers = || first.iter().chain(&later);

        let mut arguments: Vec<String> =
            ["history", "replaces", "from", "to"].map(|name| call[name].clone()).into();
        arguments.push(
            buyers()
                .filter_map(|(_, order)| order.split(' ').next())
                .max()
                .unwrap_or_default()
                .into(),
        );
        arguments
            .extend([snapshot.len(), settled.len(), first.len()].map(|count| count.to_string()));
        arguments.extend(snapshot.concat());
        arguments.extend(settled);
        arguments
            .extend(buyers().flat_map(|(buyer, order)| [buyer, order].map(|it| it.to_string())));
        self.run("sync", &arguments).await.join(" ")
    }

    async fn seconds_to_live(&mut self, key: usize) -> i64 {
        self.redis.ttl(&self.keys[key]).await.unwrap()
    }
}

/// What it shows, the state before, the call, the reply, and how the state changes.
type Case = [&'static str; 5];

#[rustfmt::skip]
const RESERVE: &[Case] = &[
    ["no copy", "empty", "ann bob", "ask ask", ""],
    ["a copy that lacks a field", "-members_scope", "ann bob", "ask ask", ""],
    ["an old copy names no order", "confirmed_at=@-301", "ann bob", "ask ask", ""],
    ["nor one from the future", "confirmed_at=@500", "ann bob", "ask ask", ""],
    ["nor one that lost its trust", "confirmed_at=0 free=0", "ann bob", "ask ask", ""],
    ["a winner needs no hold", "", "ann", "order-5", ""],
    ["as many holds as free units", "", "bob cat dan", "go go contended", "hold:bob=new hold:cat=new"],
    ["a double click takes one hold", "", "bob bob cat", "go go go", "hold:bob=new hold:cat=new"],
    ["earlier holds count", "hold:eve=@200", "bob cat", "go contended", "hold:bob=new"],
    ["a hold is not prolonged", "free=1 hold:bob=@200", "cat bob", "contended go", ""],
    ["a lapsed hold frees its unit", "free=1 hold:eve=@-1", "bob eve", "go contended", "-hold:eve hold:bob=new"],
    ["a holder may be the last winner", "free=0 hold:bob=@200", "bob cat", "go sold_out", ""],
    ["an order comes before a hold", "hold:ann=@200", "ann", "order-5", ""],
    ["within the window", "starts_at=@-60 ends_at=@900", "bob", "go", "hold:bob=new"],
    ["a Redis whose clock is behind opens on time", "read_at=@900 starts_at=@800", "bob", "go", "hold:bob=new"],
    ["and one that is ahead does not end early", "read_at=@-900 ends_at=@-60", "bob", "go", "hold:bob=new"],
    ["sold out", "free=0", "bob ann", "sold_out order-5", ""],
    ["paused comes before sold out", "free=0 paused=1", "bob ann", "paused order-5", ""],
    ["not started comes before paused", "free=0 paused=1 starts_at=@900", "bob", "not_started", ""],
    ["ended comes first", "free=0 paused=1 starts_at=@900 ends_at=@-1", "bob ann", "ended order-5", ""],
    ["a missing buyer may be a winner", "free=0 taken=2", "bob ann", "ask order-5", ""],
    ["also after the end", "ends_at=@-1 taken=2", "bob", "ask", ""],
    ["missing buyers stop no open sale", "taken=2", "bob", "go", "hold:bob=new"],
    ["more than one order may have", "paused=1", "bob*2 ann*2", "too_many order-5", ""],
    ["each unit is held", "max_quantity=3", "bob*2 cat", "go contended", "hold:bob=new hold:2bob=new"],
    ["the last units go to those who fit", "max_quantity=3", "bob*3 cat dan*2 eve", "not_enough_left go contended go",
     "hold:cat=new hold:eve=new"],
    ["members only", "members_scope=gold", "bob cat+golden dan+a+gold ann", "members_only members_only go order-5", "hold:dan=new"],
    ["a scope is no pattern", "members_scope=g.ld", "bob+gold", "members_only", ""],
    ["members first", "members_scope=gold members_until=@900 free=0", "bob cat+gold", "members_only sold_out", ""],
    ["and then anyone", "members_scope=gold members_until=@-1", "bob", "go", "hold:bob=new"],
    ["the draw goes first", "line=draw line_refusal=draw_pending", "bob ann", "draw_pending order-5", ""],
    ["but not before its start", "line=draw line_refusal=draw_pending starts_at=@900", "bob", "not_started", ""],
    ["so does an entry that fits", "line=waitlist line_refusal=sold_out max_quantity=3", "bob cat*3", "sold_out sold_out", ""],
    ["and no other", "line=waitlist", "bob", "go", "hold:bob=new"],
    ["no rebuy by default", "", "ann<order-5", "order-5", ""],
    ["a rebuy names the latest order", "max_rebuys=1", "ann ann<order-4 ann<order-5", "order-5 order-5 go", "hold:ann=new"],
    ["which Redis may lack", "max_rebuys=2 taken=2", "ann<order-6", "ask", ""],
    ["so no order is named that it may have replaced", "max_rebuys=1 taken=2", "ann", "ask", ""],
    ["nor one that a grant may have replaced", "taken=2", "ann<order-5", "ask", ""],
    ["a rebuy needs units too", "max_rebuys=1 free=0", "ann<order-5", "sold_out", ""],
    ["rebuys run out", "max_rebuys=1 u:ann=order-6_1_1", "ann<order-6 ann<order-5", "order-6 order-6", ""],
    ["a grant used none", "max_rebuys=1 u:ann=order-6_1_0", "ann<order-6", "go", "hold:ann=new"],
];

#[rustfmt::skip]
const SYNC: &[Case] = &[
    ["a first sync", "empty", "taken=0", "5 0 0 h1 0 ",
     "plain taken=0 cursor=0 confirmed_at=now"],
    ["a first sync after a flush lacks the buyers", "empty", "", "5 1 0 h1 0 ",
     "plain cursor=0 confirmed_at=now"],
    ["the same snapshot renews the trust", "", "", "5 1 1 h1 1 order-5", "confirmed_at=now"],
    ["a newer one replaces it", "", "version=10 free=9 paused=1 starts_at=@60 ends_at=@900", "10 1 1 h1 1 order-5",
     "version=10 free=9 paused=1 starts_at=@60 ends_at=@900 confirmed_at=now"],
    ["an older one changes nothing", "", "version=4 free=3 taken=0", "5 1 1 h1 1 order-5", ""],
    ["a winner trades the hold for an order", "hold:bob=@200 hold:cat=@200",
     "version=6 free=1 taken=2 u:bob=order-6 settled=bob", "6 2 2 h1 2 order-6",
     "version=6 free=1 taken=2 cursor=2 confirmed_at=now u:bob=order-6 newest_order=order-6 -hold:bob"],
    ["a loser only loses the hold", "hold:bob=@200 hold:cat=@200", "settled=bob,cat", "5 1 1 h1 1 order-5",
     "confirmed_at=now -hold:bob -hold:cat"],
    ["a late sync still brings its buyers", "taken=2 cursor=0", "version=4 u:bob=order-4", "5 2 2 h1 2 order-5",
     "u:bob=order-4 cursor=2"],
    ["a gap leaves the cursor", "", "version=7 taken=3 u:cat=order-7", "7 3 1 h1 2 order-7",
     "version=7 taken=3 confirmed_at=now u:cat=order-7 newest_order=order-7"],
    ["a page moves the cursor", "taken=3", "taken=3 u:bob=order-6 from=1 to=2", "5 3 2 h1 2 order-6",
     "cursor=2 confirmed_at=now u:bob=order-6 newest_order=order-6"],
    ["but not a page that starts elsewhere", "taken=4", "taken=4 u:cat=order-7 from=2 to=3", "5 4 1 h1 2 order-7",
     "confirmed_at=now u:cat=order-7 newest_order=order-7"],
    ["more buyers than reservations end the trust", "", "u:bob=order-6", "5 1 1 h1 2 order-6",
     "confirmed_at=0 u:bob=order-6 newest_order=order-6"],
    ["another history only ends the trust", "hold:bob=@200", "history=h2 version=9 taken=2 u:bob=order-6 settled=bob",
     "5 1 1 h1 1 order-5", "confirmed_at=0 -hold:bob"],
    ["a copy is replaced by naming its history", "", "history=h2 replaces=h1 version=2 free=3 taken=0", "2 0 0 h2 0 ",
     "history=h2 version=2 free=3 taken=0 cursor=0 confirmed_at=now newest_order= -u:ann"],
    ["a late replacement turns nothing back", "history=h3", "history=h2 replaces=h1", "5 1 1 h3 1 order-5",
     "confirmed_at=0"],
    ["nor drops the copy that it made itself", "history=h2", "history=h2 replaces=h1", "5 1 1 h2 1 order-5",
     "confirmed_at=now"],
    ["all of a buyer's units are let go", "hold:bob=@200 hold:2bob=@200", "settled=bob,2bob", "5 1 1 h1 1 order-5",
     "confirmed_at=now -hold:bob -hold:2bob"],
    ["a later order accounts for the earlier ones", "", "version=8 taken=3 u:ann=order-7_2_2", "8 3 3 h1 3 order-7",
     "version=8 taken=3 cursor=3 replaced=2 confirmed_at=now u:ann=order-7_2_2 newest_order=order-7"],
    ["an earlier one does not come back", "taken=4 cursor=0 replaced=2 u:ann=order-4_2_2", "version=4 u:ann=order-1 u:bob=order-2",
     "5 4 4 h1 4 order-5", "cursor=4 u:bob=order-2"],
    ["nor an earlier rebuy", "taken=3 cursor=3 replaced=2 u:ann=order-5_2_2", "version=4 u:ann=order-3_1_1", "5 3 3 h1 3 order-5", ""],
    ["an erasure drops the buyers", "", "version=6 erasures=1", "6 1 0 h1 0 ",
     "version=6 erasures=1 cursor=0 confirmed_at=now newest_order= -u:ann"],
    ["and a late sync brings none back", "version=6 erasures=1 cursor=0 -u:ann", "u:ann=order-5 from=0 to=1", "6 1 0 h1 0 order-5", ""],
];

#[tokio::test]
async fn reserve_sorts_buyers_and_is_safe_to_run_twice() {
    let mut sale = Sale::new().await;
    for [what, before, users, verdicts, changes] in RESERVE {
        let before = sale.set(before).await;
        let starts_at = before.get("starts_at").cloned().unwrap_or_default();
        let after = sale.changed(before, changes);
        for run in ["first", "second"] {
            let reply = sale.reserve(users).await;
            assert_eq!(reply, (starts_at.clone(), verdicts.to_string()), "{what}, {run} run");
            assert_eq!(sale.state().await, after, "{what}, {run} run");
        }
    }
}

#[tokio::test]
async fn sync_stores_what_is_newer_and_is_safe_to_run_twice() {
    let mut sale = Sale::new().await;
    for [what, before, call, reply, changes] in SYNC {
        let before = sale.set(before).await;
        let after = sale.changed(before, changes);
        for run in ["first", "second"] {
            assert_eq!(sale.sync(call).await, *reply, "{what}, {run} run");
            assert_eq!(sale.state().await, after, "{what}, {run} run");
        }
    }
}

#[tokio::test]
async fn holds_expire_and_a_copy_lasts_until_an_hour_after_the_end() {
    let mut sale = Sale::new().await;
    let is_about = |expected: i64, seconds: i64| (expected - 100..=expected).contains(&seconds);
    sale.set("").await;
    sale.reserve("bob").await;
    assert!(is_about(HOLD_SECONDS, sale.seconds_to_live(1).await));

    sale.sync("version=6 ends_at=@900").await;
    assert!(is_about(900 + 3_600, sale.seconds_to_live(0).await));
    sale.sync("version=7 ends_at=@-9000").await;
    assert!(is_about(3_600, sale.seconds_to_live(0).await), "the hour counts from the last sync");
    sale.sync("version=8").await;
    assert_eq!(sale.seconds_to_live(0).await, -1, "a sale with no end is kept");
}

#[tokio::test]
async fn the_largest_batches_fit_on_the_stack_of_lua() {
    let mut sale = Sale::new().await;
    let users: Vec<_> = (0..1_000).map(|number| format!("buyer-{number}")).collect();
    sale.set("free=1000").await;
    assert_eq!(sale.reserve(&users[..256].join(" ")).await.1, ["go"; 256].join(" "));

    let orders: Vec<_> = users.iter().map(|user| format!("u:{user}=order-6")).collect();
    let call = format!("version=6 taken=1001 settled={} {}", users.join(","), orders.join(" "));
    assert_eq!(sale.sync(&call).await, "6 1001 1001 h1 1001 order-6");
    assert!(sale.state().await.keys().all(|name| !name.starts_with("hold:")));

    sale.set("free=25600 max_quantity=100").await;
    assert_eq!(sale.reserve(&(users[..256].join("*100 ") + "*100")).await.1, ["go"; 256].join(" "));
    let units: Vec<_> = sale
        .state()
        .await
        .keys()
        .filter_map(|name| name.strip_prefix("hold:").map(String::from))
        .collect();
    assert_eq!(units.len(), 25_600);
    sale.sync(&format!("settled={}", units.join(","))).await;
    assert!(sale.state().await.keys().all(|name| !name.starts_with("hold:")));
}
