//! Vouchers from a spreadsheet: first what would change, and then the change itself.
//!
//! The console keeps no file, so the form that shows the changes carries it. That form also has a hash of those
//! changes, and nothing is applied that the person has not seen.

use axum::{
    Router,
    extract::{DefaultBodyLimit, Multipart},
    http::header,
    response::IntoResponse,
    routing::get,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::ToSpan;
use seckill_client::Client;
use seckill_import::{Fault, Import, Plan, Step};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::terms;
use crate::{
    access::{Admin, Staff},
    locale::{Locale, grouped, t},
    trouble::Trouble,
    view::{Action, Cell, Control, Form, Notice, Page, Section, Table, Text, Tone, Typed},
    visit::Outcome,
};

const MOST_MIB: usize = 8;
/// A file, and an earlier one in base64.
const MOST_BODY_BYTES: usize = 3 * (MOST_MIB << 20);
const MOST_ROWS: usize = 200;
/// A workbook can take many times its size in memory.
static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);

pub(super) fn routes() -> Router {
    Router::new()
        .route("/import", get(ask).post(upload).layer(DefaultBodyLimit::max(MOST_BODY_BYTES)))
        .route("/import/example.csv", get(example))
}

async fn example(Admin(staff): Admin) -> Outcome {
    let (locale, day) = (&staff.locale, staff.locale.today().saturating_add(7.days()));
    let text = format!(
        "\u{feff}id,name,total,price,currency,max_quantity,starts_at,ends_at\r\n\
         example-coffee,{},200,9.90,CNY,2,{day} 10:00,{day} 22:00\r\n",
        locale.say("import.example-name"),
    );
    let disposition = (header::CONTENT_DISPOSITION, "attachment; filename=\"vouchers.csv\"");
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8"), disposition], text).into_response())
}

fn page(locale: &Locale) -> Page {
    Page::new(locale.say("import")).back(locale.say("sales"), "sales")
}

/// The fields that choose the file, and how it is read.
fn options(staff: &Staff, form: &mut Form, needs_file: bool) -> Import {
    let file = form.field("file", Control::File);
    if needs_file {
        file.required();
    } else {
        file.label(staff.locale.say("import-other-file"));
    }
    form.group("import-options", true);
    Import {
        sheet: form.field("sheet", Control::Text).line(200),
        overwrite: form.check("overwrite", false),
        time_zone: Some(staff.locale.zone.clone()),
        shows_progress: false,
    }
}

async fn ask(Admin(staff): Admin) -> Outcome {
    let (locale, mut form) = (&staff.locale, Form::new(&staff, "import"));
    options(&staff, &mut form, true);
    let page = page(locale)
        .narrow()
        .action(Action::new(locale.say("import.example"), "import/example.csv"));
    let says = t!(locale, "import.says", zone = locale.zone_name(), most = MOST_MIB);
    Ok(page.add(Text(says)).add(Text(locale.say("import.columns"))).form(form).show(&staff))
}

/// What came of reading the file.
#[derive(Default)]
struct Report {
    faults: Vec<Fault>,
    notes: Vec<String>,
    rows: Vec<Vec<Cell>>,
    /// The vouchers that are new, changed and unchanged.
    counts: [usize; 3],
    hash: String,
    is_applied: bool,
}

async fn upload(Admin(staff): Admin, parts: Multipart) -> Outcome {
    let locale = &staff.locale;
    let (typed, file) = receive(parts).await?;
    let (seen, file_name) = (typed.get("seen").to_owned(), typed.get("file_name").to_owned());
    staff.receive(typed);
    let mut form = Form::new(&staff, "import").cancel_to("sales");
    let import = options(&staff, &mut form, false);
    if file.is_empty() {
        form.object("file", locale.say("import.no-file"));
    }
    if !form.is_ready() {
        return Ok(page(locale).narrow().form(form).show(&staff));
    }

    let (kept, was_seen) = (BASE64_STANDARD.encode(&file), !seen.is_empty());
    let (client, words, runtime) =
        (staff.api.client.clone(), locale.clone(), tokio::runtime::Handle::current());
    let _turn = ONE_AT_A_TIME.acquire().await;
    let work = move || runtime.block_on(examine(&import, client, &file, &seen, &words));
    let report = tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Trouble::broken("an import has crashed", &error))?;
    let mut report = report.or_else(|error| {
        tracing::warn!(
            error = seckill_telemetry::chain(&*error),
            "an import from the console has stopped"
        );
        form.take(Trouble::Away).map(|()| Report::default())
    })?;
    let [new, changed, unchanged] = report.counts;
    if report.is_applied && report.faults.is_empty() {
        return staff.done("sales", t!(locale, "import.done", new = new, changed = changed));
    }

    form.keep("kept_file", &kept);
    form.keep("file_name", &file_name);
    let summary = match (report.faults.len(), report.is_applied) {
        _ if !form.is_ready() => None,
        (0, _) if new + changed == 0 => {
            Some((Tone::Good, t!(locale, "import.agrees", count = unchanged)))
        }
        (0, _) => {
            form.keep("seen", &report.hash);
            form.set_button(locale.say("import.apply"));
            let key = if was_seen { "import.plan-has-changed" } else { "import.plan" };
            Some((Tone::Info, t!(locale, key, new = new, changed = changed, unchanged = unchanged)))
        }
        (count, true) => Some((Tone::Bad, t!(locale, "import.partly", count = count))),
        (count, false) => Some((Tone::Bad, t!(locale, "import.faults", count = count))),
    };
    let mut page =
        page(locale).lead(file_name).add_all(summary.map(|(tone, text)| Notice::new(tone, text)));
    if !report.faults.is_empty() {
        let rows = report.faults.iter().take(MOST_ROWS).map(|fault| {
            vec![
                fault.row.map(grouped).into(),
                fault.column.clone().into(),
                with_labels(locale, &fault.cause).into(),
                terms::rule_of_column(locale, fault.column.as_deref().unwrap_or("file")).into(),
            ]
        });
        page = page.add(Table::new(locale, &["row", "column", "fault", "rule"], rows));
    } else if !report.rows.is_empty() {
        page = page.add(Table::new(
            locale,
            &["row", "voucher", "type", "changes"],
            report.rows.drain(..),
        ));
        let cut = t!(locale, "import.is-cut", most = MOST_ROWS, count = new + changed);
        page = page.add_all((new + changed > MOST_ROWS).then_some(Text(cut)));
    }
    let notes = report.notes.iter().take(MOST_ROWS).map(|note| Text(with_labels(locale, note)));
    let notes = (!report.notes.is_empty())
        .then(|| notes.fold(Section::new(locale.say("import.notes")), Section::add));
    Ok(page.add_all(notes).form(form).show(&staff))
}

/// The importer speaks of its command's flags, which are fields here.
fn with_labels(locale: &Locale, text: &str) -> String {
    let label = |name| format!("“{}”", locale.name_of("field", name));
    text.replace("--overwrite", &label("overwrite")).replace("--sheet", &label("sheet"))
}

/// The form's texts, and its file: the one that was just chosen, or else the one that it has carried.
async fn receive(mut parts: Multipart) -> Result<(Typed, Vec<u8>), Trouble> {
    let (mut texts, mut chosen, mut kept) = (Vec::new(), None, Vec::new());
    while let Some(part) = parts.next_field().await.map_err(|_| Trouble::TooLarge)? {
        let (name, file_name) = (
            part.name().unwrap_or_default().to_owned(),
            part.file_name().unwrap_or_default().to_owned(),
        );
        let bytes = part.bytes().await.map_err(|_| Trouble::TooLarge)?;
        match &*name {
            "file" => chosen = (!file_name.is_empty()).then_some((file_name, bytes)),
            "kept_file" => kept = BASE64_STANDARD.decode(bytes).unwrap_or_default(),
            _ => texts.push((name, String::from_utf8_lossy(&bytes).into_owned())),
        }
    }
    if let Some((name, bytes)) = chosen {
        texts.retain(|(own, _)| own != "seen" && own != "file_name");
        texts.push(("file_name".into(), name));
        kept = bytes.into();
    }
    if kept.len() > MOST_MIB << 20 {
        Err(Trouble::TooLarge)
    } else {
        Ok((texts.into_iter().collect(), kept))
    }
}

/// Applies the file if its changes have the hash `seen`.
async fn examine(
    import: &Import,
    client: Client,
    file: &[u8],
    seen: &str,
    locale: &Locale,
) -> anyhow::Result<Report> {
    let comparison = match import.compare(client, file).await? {
        Ok(comparison) => comparison,
        Err(faults) => return Ok(Report { faults, ..Report::default() }),
    };
    let plan: Plan<'_> = match comparison.plan() {
        Ok(plan) => plan,
        Err(faults) => {
            return Ok(Report { faults, notes: comparison.notes().to_vec(), ..Report::default() });
        }
    };
    let change = |step: &Step<'_>| json!([step.id, step.stored.map(|it| &it.etag), step.body()]);
    let hash =
        hex::encode(Sha256::digest(plan.steps.iter().map(change).collect::<Value>().to_string()));
    let new = plan.steps.iter().filter(|step| step.stored.is_none()).count();
    Ok(Report {
        faults: if hash == seen { comparison.apply(&plan).await? } else { Vec::new() },
        notes: [comparison.notes(), &plan.notes].concat(),
        rows: plan.steps.iter().take(MOST_ROWS).map(|step| row(locale, step)).collect(),
        counts: [new, plan.steps.len() - new, plan.unchanged],
        is_applied: hash == seen,
        hash,
    })
}

fn row(locale: &Locale, step: &Step<'_>) -> Vec<Cell> {
    let (before, sent, after) = (step.before(), step.body(), step.after());
    let changed =
        terms::names().filter(|name| sent.get(name).is_some() && before[name] != after[name]);
    let changes = changed.filter(|name| step.stored.is_some() || *name != "name").map(|name| {
        match step.stored {
            Some(_) => terms::change(locale, name, &before[name], &after[name]),
            None => terms::setting(locale, name, &after[name]),
        }
    });
    let opens_at_once = after["starts_at"]
        .as_str()
        .and_then(|at| at.parse().ok())
        .is_none_or(|at: jiff::Timestamp| at <= jiff::Timestamp::now());
    let (tone, kind) = match step.stored {
        None if opens_at_once && after["paused"] != true => (Tone::Wary, "import.new-on-sale"),
        None => (Tone::Good, "import.new"),
        Some(_) if before["state"] == "open" => (Tone::Wary, "import.changed-on-sale"),
        Some(_) => (Tone::Info, "import.changed"),
    };
    vec![
        grouped(step.row).into(),
        Cell::from(after["name"].as_str().unwrap_or_default()).noting(Some(step.id.into())),
        Cell::badge(tone, locale.say(kind)),
        changes.collect::<Vec<_>>().join("\n").into(),
    ]
}
