//! One pool, one thread or one object, in full.

mod object;
mod pool;
mod thread;

use super::evidence::custody;
use super::{LONGER_LIST, Words};
use crate::model::Loan;
use crate::report::NotFound;
use crate::report::document::{Block, Document};

const MATCHES_SHOWN: usize = 3;
const ROWS_SHOWN: usize = 20;

impl<'a> Words<'a> {
    fn describe_each<T>(
        &self,
        found: Vec<&'a T>,
        missing: impl Fn() -> String,
        describe: impl Fn(&'a T, &mut Document),
    ) -> Result<Document, NotFound> {
        if found.is_empty() {
            return Err(NotFound(missing()));
        }
        let mut document = Document::default();
        found
            .iter()
            .take(self.limit(MATCHES_SHOWN))
            .for_each(|item| describe(item, &mut document));
        document.blocks.extend(
            self.rest(found.len(), MATCHES_SHOWN, "matches")
                .map(Block::Aside),
        );
        document.push(self.footer());
        Ok(document)
    }

    fn rest(&self, total: usize, shown: usize, noun: &str) -> Option<String> {
        (total > self.limit(shown)).then(|| {
            format!(
                "({} more {noun}; --all shows them)",
                total - self.limit(shown)
            )
        })
    }

    fn holder_of(&self, loan: &'a Loan) -> String {
        match loan.holders[..] {
            [] => custody(loan).into(),
            [holder] => self.snapshot.thread(holder).name.to_string(),
            _ => self
                .threads(&loan.holders)
                .map(|thread| thread.name.as_str())
                .take(self.limit(LONGER_LIST))
                .collect::<Vec<_>>()
                .join(" or "),
        }
    }
}
