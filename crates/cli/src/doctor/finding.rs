//! What the checks found. These types are also the JSON.

use serde::Serialize;

#[derive(Serialize)]
pub struct Examined {
    pub name: String,
    pub driver: String,
    pub checks: Vec<Check>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub status: Status,
    /// The figure.
    pub measured: String,
    /// A sentence on what that means for the user's numbers, and what to do.
    pub meaning: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    /// A quirk that the user can work around.
    Warn,
    /// A wrong clock.
    Fail,
    Skipped,
}

impl Status {
    pub fn finding(self, measured: impl Into<String>, meaning: impl Into<String>) -> Finding {
        Finding {
            status: self,
            measured: measured.into(),
            meaning: meaning.into(),
        }
    }
}

impl Examined {
    pub fn count(&self, status: Status) -> usize {
        let statuses = self.checks.iter().map(|check| check.finding.status);
        statuses.filter(|&found| found == status).count()
    }
}
