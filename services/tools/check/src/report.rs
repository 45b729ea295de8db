//! What the check found, by subject.

use std::fmt;

use seckill_telemetry::chain;
use seckill_terminal::output::{counted, printable};

use crate::Faults;

/// A subject has `None` if it was not examined.
#[derive(Default)]
pub struct Report(Vec<(&'static str, Option<Vec<String>>)>);

impl Report {
    pub(crate) fn add(
        &mut self,
        subject: &'static str,
        faults: Option<Faults<impl std::error::Error>>,
    ) {
        let faults = faults.map(|faults| faults.unwrap_or_else(|error| vec![chain(&error)]));
        self.0.push((subject, faults));
    }

    pub fn faults(&self) -> usize {
        self.0.iter().filter_map(|(_, faults)| faults.as_ref()).map(Vec::len).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (subject, faults) in &self.0 {
            match faults.as_deref() {
                None => writeln!(f, "{subject}: not examined, until Postgres is mended")?,
                Some([]) => writeln!(f, "{subject}: ok")?,
                Some(faults) => {
                    writeln!(f, "{subject}: {}", counted(faults.len(), "fault"))?;
                    faults.iter().try_for_each(|fault| writeln!(f, "  {}", printable(fault)))?;
                }
            }
        }
        match self.faults() {
            0 => write!(f, "Nothing needs mending."),
            faults => write!(f, "Found {} to mend.", counted(faults, "fault")),
        }
    }
}
