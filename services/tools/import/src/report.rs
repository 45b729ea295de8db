//! What the import prints: changes and totals on standard output, notes and faults on standard error.

use std::io::{self, BufWriter, Write};

use seckill_terminal::{
    Verdict,
    output::{count, counted, printable, say},
};

use super::{
    cells,
    fault::Fault,
    plan::{Plan, Step},
    row::field,
};

pub fn notes(notes: &[String]) -> io::Result<()> {
    notes.iter().try_for_each(|note| writeln!(io::stderr(), "note: {}", printable(note)))
}

pub fn refusal(faults: &[Fault]) -> anyhow::Result<Verdict> {
    list(faults)?;
    writeln!(io::stderr(), "Found {}. Nothing was changed.", counted(faults.len(), "fault"))?;
    Ok(Verdict::Bad)
}

pub fn plan(plan: &Plan<'_>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    plan.steps.iter().try_for_each(|step| writeln!(out, "{}", printable(&describe(step))))?;
    out.flush()?;
    notes(&plan.notes)
}

pub fn dry_run(plan: &Plan<'_>) -> anyhow::Result<Verdict> {
    let [new, changed, unchanged] = totals(plan, &[]);
    say!("Dry run: {new} to create, {changed} to change, {unchanged} unchanged.")?;
    Ok(Verdict::Good)
}

pub fn outcome(plan: &Plan<'_>, refused: &[Fault]) -> anyhow::Result<Verdict> {
    let [new, changed, unchanged] = totals(plan, refused);
    say!("{new} created, {changed} changed, {unchanged} unchanged.")?;
    if !refused.is_empty() {
        list(refused)?;
        let rows = counted(refused.len(), "row");
        writeln!(io::stderr(), "{rows} could not be imported. Check with --dry-run, and repeat.")?;
    }
    Ok(Verdict::good_if(refused.is_empty()))
}

fn list(faults: &[Fault]) -> io::Result<()> {
    let mut out = BufWriter::new(io::stderr().lock());
    faults.iter().try_for_each(|fault| writeln!(out, "{fault}"))?;
    out.flush()
}

/// The vouchers that are new, changed and unchanged. `refused` is in the order of the rows.
fn totals(plan: &Plan<'_>, refused: &[Fault]) -> [String; 3] {
    let is_done = |step: &&Step<'_>| {
        refused.binary_search_by_key(&Some(step.row), |fault| fault.row).is_err()
    };
    let (new, changed): (Vec<_>, Vec<_>) =
        plan.steps.iter().filter(is_done).partition(|step| step.stored.is_none());
    [new.len(), changed.len(), plan.unchanged].map(count)
}

fn describe(step: &Step<'_>) -> String {
    let changes = step.changes.iter().filter(|(column, _)| column.name != "id");
    let changes = changes.map(|(column, value)| {
        let (name, new) = (&column.name, cells::show(value, column.kind));
        match step.stored {
            None => format!("{name} {new}"),
            Some(_) => {
                let old = cells::show(field(step.before(), name), column.kind);
                format!("{name} {old} -> {new}")
            }
        }
    });
    let verb = if step.stored.is_none() { "create" } else { "change" };
    let warning = if step.before()["state"] == "open" { " (on sale now)" } else { "" };
    format!("{verb} {}{warning}: {}", step.id, changes.collect::<Vec<_>>().join(", "))
}
