//! Pools that a few lines of TOML describe: the user's own, and ours in `pools.toml`.
//! `docs/rules.md` is the manual.

use std::sync::LazyLock;

use serde::Deserialize;
use toml::Spanned;

/// A path of fields, with its place in the file.
pub type FieldPath = Spanned<String>;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    #[serde(default, rename = "pool")]
    pub pools: Vec<PoolRule>,
    #[serde(default)]
    pub held_by_design: Vec<HeldByDesign>,
    #[serde(skip)]
    text: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PoolRule {
    pub class: Spanned<String>,
    pub library: Option<String>,
    pub purpose: Option<RulePurpose>,
    pub name: Option<FieldPath>,
    pub address: Option<FieldPath>,
    #[serde(default)]
    pub not_holders: Vec<String>,
    pub limit: Spanned<Amount>,
    pub idle: Option<FieldPath>,
    pub lent: Option<FieldPath>,
    pub all: Option<Spanned<Amount>>,
    pub permits: Option<FieldPath>,
    pub in_use: Option<FieldPath>,
    pub not_in_use: Option<FieldPath>,
    #[serde(default)]
    pub borrower_keeps_it: bool,
    pub item: Option<FieldPath>,
    pub borrowed_at: Option<FieldPath>,
    pub member_class: Option<Spanned<String>>,
    #[serde(default)]
    pub waits_in: Vec<Spanned<String>>,
    pub wait_limit: Option<Spanned<Amount>>,
    pub pending: Option<FieldPath>,
    #[serde(default)]
    pub fails_fast: bool,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a number, or a field's name in quotes")]
pub enum Amount {
    Number(i64),
    Field(String),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RulePurpose {
    Database,
    Redis,
    Http,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeldByDesign {
    pub class: Spanned<String>,
    /// Without it, any of the class's fields and methods.
    pub field: Option<Spanned<String>>,
    pub method: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("has a fault at line {line}: {fault}")]
pub struct RuleError {
    line: usize,
    fault: String,
}

pub static BUILT_IN_RULES: LazyLock<Rules> = LazyLock::new(|| {
    Rules::parse(include_str!("pools.toml")).expect("the built-in rules are valid")
});

impl Rules {
    pub fn parse(text: &str) -> Result<Self, RuleError> {
        // The parser's own message would quote the line, and the file may be no rules file at all.
        let mut rules: Self = toml::from_str(text).map_err(|error| {
            RuleError::at(
                text,
                error.span().map_or(0, |span| span.start),
                error.message(),
            )
        })?;
        rules.text = text.to_owned();
        if rules.pools.is_empty() && rules.held_by_design.is_empty() {
            return Err(RuleError::at(
                text,
                0,
                "there is no [[pool]] and no [[held_by_design]]",
            ));
        }
        for rule in &rules.pools {
            rule.check()
                .map_err(|fault| rules.error(&rule.class, fault))?;
            if let Some(name) = rule.name.as_ref().filter(|name| !is_a_name(name.get_ref())) {
                return Err(rules.error(
                    name,
                    "this field's own name must end with \"name\", and not be a user's",
                ));
            }
        }
        Ok(rules)
    }

    pub fn error<T>(&self, value: &Spanned<T>, fault: &str) -> RuleError {
        RuleError::at(&self.text, value.span().start, fault)
    }
}

impl PoolRule {
    /// The field of an entry that says whether it is lent, and what it says if so.
    pub fn flag(&self) -> Option<(&FieldPath, bool)> {
        self.in_use
            .as_ref()
            .map(|path| (path, true))
            .or(self.not_in_use.as_ref().map(|path| (path, false)))
    }

    fn check(&self) -> Result<(), &'static str> {
        if super::is_jdk(self.class.get_ref()) {
            Err("`class` must be the pool's own class, and not one of the JDK's")
        } else if self.idle.is_none() && self.flag().is_none() {
            Err("this rule does not say which members are idle. Add `idle`, or `all` with `in_use`")
        } else if self.flag().is_some()
            && self
                .all
                .as_ref()
                .is_none_or(|all| all.get_ref().field().is_none())
        {
            Err(
                "`in_use` and `not_in_use` are fields of the members of `all`, so `all` \
                 must name a collection",
            )
        } else if self.lent.is_none() && self.all.is_none() && self.permits.is_none() {
            Err("this rule does not say which members are lent. Add `lent`, `all` or `permits`")
        } else if self.waits_in.is_empty() && self.pending.is_none() && !self.fails_fast {
            Err(
                "this rule does not say where borrowers wait. Add `waits_in`, `pending` \
                 or `fails_fast = true`",
            )
        } else {
            Ok(())
        }
    }
}

/// Any other text may be a password.
fn is_a_name(path: &str) -> bool {
    let fields = path
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    fields
        .split('|')
        .all(|field| field.ends_with("name") && !field.contains("user") && !field.contains("login"))
}

impl Amount {
    pub fn field(&self) -> Option<&str> {
        if let Self::Field(path) = self {
            Some(path)
        } else {
            None
        }
    }
}

impl RuleError {
    fn at(text: &str, offset: usize, fault: &str) -> Self {
        let line = 1 + text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count();
        Self {
            line,
            fault: fault.to_owned(),
        }
    }
}
