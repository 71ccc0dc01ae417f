//! The exit status. A problem that was found outranks a file that could not be read.

use std::process::ExitCode;

use poolproof::{Overview, Report, Verdict};

const PROBLEM: u8 = 1;
pub const ERROR: u8 = 2;
const INCONCLUSIVE: u8 = 3;

pub fn of_one(report: &Report, fail_on: &[Verdict], has_errors: bool) -> ExitCode {
    of(&[report.verdict()], report.findings(), fail_on, has_errors)
}

pub fn of_several(overview: &Overview, fail_on: &[Verdict], has_errors: bool) -> ExitCode {
    of(
        &overview.verdicts().collect::<Vec<_>>(),
        overview.findings(),
        fail_on,
        has_errors,
    )
}

fn of(
    verdicts: &[Verdict],
    findings: impl Iterator<Item = Verdict>,
    fail_on: &[Verdict],
    has_errors: bool,
) -> ExitCode {
    let fails = if fail_on.is_empty() {
        verdicts.iter().any(|verdict| verdict.is_a_problem())
    } else {
        findings
            .chain(verdicts.iter().copied())
            .any(|kind| fail_on.contains(&kind))
    };
    if fails {
        PROBLEM.into()
    } else if has_errors {
        ERROR.into()
    } else if fail_on.is_empty() && verdicts.contains(&Verdict::Inconclusive) {
        INCONCLUSIVE.into()
    } else {
        ExitCode::SUCCESS
    }
}
