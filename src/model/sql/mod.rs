//! The part of an SQL statement that is safe to print. Only names and punctuation pass; every value
//! becomes `?`.

use sqlparser::dialect::{Dialect, MsSqlDialect, MySqlDialect, OracleDialect, PostgreSqlDialect};
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace, Word};

use super::{Product, Text};

/// Statements on data. The others can have a password as a bare word, so their text is never kept.
const ON_DATA: [&str; 9] = [
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "CALL", "EXEC", "LOCK",
];
const WRITES: [&str; 5] = ["INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"];
const ON_THE_SCHEMA: [&str; 7] = [
    "ALTER", "CREATE", "DROP", "TRUNCATE", "REFRESH", "VACUUM", "COPY",
];
const ON_THE_SESSION: [&str; 8] = [
    "BEGIN",
    "START",
    "COMMIT",
    "ROLLBACK",
    "SAVEPOINT",
    "RELEASE",
    "SET",
    "SHOW",
];

/// These may stand between a keyword and its table.
const BEFORE_A_TABLE: [&str; 10] = [
    "ONLY",
    "LATERAL",
    "TABLE",
    "TABLES",
    "IF",
    "NOT",
    "EXISTS",
    "IGNORE",
    "LOW_PRIORITY",
    "INTO",
];
const AFTER_THE_TABLES: [&str; 10] = [
    "WHERE",
    "GROUP",
    "ORDER",
    "HAVING",
    "LIMIT",
    "FOR",
    "SET",
    "RETURNING",
    "WINDOW",
    "SELECT",
];
const LOCKING_WORDS: [&str; 6] = [
    "UPDLOCK",
    "XLOCK",
    "HOLDLOCK",
    "GET_LOCK",
    "PG_ADVISORY_LOCK",
    "PG_ADVISORY_XACT_LOCK",
];

/// A batch can be megabytes of values.
const BYTES_READ: usize = 64 << 10;
const MOST_TABLES: usize = 8;
const LONGEST_NAME: usize = 128;
const LONGEST_TEXT: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    /// In capitals, from a fixed list.
    pub verb: Text,
    /// Without their schemas. For a call, the procedure.
    pub tables: Vec<Text>,
    /// It writes, or reads with a lock.
    pub takes_locks: bool,
    /// With values masked and comments left out. It is dropped unless the user asks for it.
    pub text: Option<Text>,
}

impl Statement {
    /// `None` unless the text starts with a known verb.
    pub fn read(sql: &str, product: Product) -> Option<Self> {
        let (tokens, is_whole) = tokens(sql, product);
        let code: Vec<&Token> = tokens
            .iter()
            .filter(|token| !matches!(token, Token::Whitespace(_)))
            .collect();
        let verb = verb(&code)?;
        let tables = if ON_THE_SESSION.contains(&verb) {
            Vec::new()
        } else {
            tables(&code, ON_DATA.contains(&verb))
        };
        Some(Self {
            verb: verb.into(),
            tables,
            takes_locks: if verb == "SELECT" {
                reads_with_a_lock(&code)
            } else {
                !ON_THE_SESSION.contains(&verb)
            },
            text: ON_DATA.contains(&verb).then(|| masked(&tokens, is_whole)),
        })
    }

    /// It waits even for those who have only read its tables, and later readers queue behind it.
    pub fn locks_whole_tables(&self) -> bool {
        ["ALTER", "DROP", "TRUNCATE", "LOCK"].contains(&self.verb.as_str())
    }

    pub fn adds_rows(&self) -> bool {
        self.verb.as_str() == "INSERT"
    }

    pub fn shares_a_table_with(&self, other: &Self) -> bool {
        self.tables.iter().any(|table| {
            other
                .tables
                .iter()
                .any(|theirs| theirs.eq_ignore_ascii_case(table))
        })
    }
}

/// The tokens of the first statement that can be trusted, and whether those are all.
///
/// If the tokenizer takes one quote otherwise than the server does, every later value passes for
/// names. So the tokens end wherever the two may differ.
fn tokens(sql: &str, product: Product) -> (Vec<Token>, bool) {
    let dialect: &dyn Dialect = match product {
        Product::Postgresql => &PostgreSqlDialect {},
        Product::Mysql | Product::Mariadb => &MySqlDialect {},
        Product::SqlServer => &MsSqlDialect {},
        Product::Oracle => &OracleDialect {},
    };
    // Whether MySQL runs what is in such a comment depends on its version.
    let start = sql[..sql.floor_char_boundary(BYTES_READ)]
        .split("/*!")
        .next()
        .unwrap_or_default();
    let (mut found, mut tokenizer) = (
        Vec::new(),
        Tokenizer::new(dialect, start).with_unescape(false),
    );
    let is_valid = tokenizer
        .tokenize_with_location_into_buf(&mut found)
        .is_ok();
    let (mut tokens, mut rest) = (Vec::new(), start);
    for token in found.into_iter().map(|found| found.token) {
        if token == Token::SemiColon {
            return (tokens, true);
        }
        let Some(length) = length_in(rest, &token)
            .filter(|&length| !may_be_misread(&token, rest, length, product))
        else {
            return (tokens, false);
        };
        rest = &rest[length..];
        tokens.push(token);
    }
    (tokens, is_valid && start.len() == sql.len())
}

/// How many bytes of `text` the token stands for. `None` if the text does not start with it.
fn length_in(text: &str, token: &Token) -> Option<usize> {
    let written = match token {
        Token::Whitespace(Whitespace::Newline) if text.starts_with("\r\n") => "\r\n".into(),
        Token::Whitespace(Whitespace::Space | Whitespace::Newline) => {
            text.matches(char::is_whitespace).next()?.into()
        }
        Token::Whitespace(Whitespace::SingleLineComment { prefix, comment }) => {
            format!("{prefix}{comment}")
        }
        Token::Neq if text.starts_with('!') => "!=".into(),
        _ => token.to_string(),
    };
    text.get(..written.len())?
        .eq_ignore_ascii_case(&written)
        .then_some(written.len())
}

/// Whether a backslash escapes a quote is a setting of the server. And the start of a comment can
/// be taken for part of an operator. The token is the first `length` bytes of `text`.
fn may_be_misread(token: &Token, text: &str, length: usize, product: Product) -> bool {
    let written = &text[..length];
    if matches!(token, Token::Whitespace(_)) {
        return false;
    } else if written.contains(['\'', '"', '`']) || matches!(token, Token::DollarQuotedString(_)) {
        return written.contains('\\');
    }
    let with_the_next = &text[..text.ceil_char_boundary(length + 1)];
    let hash_is_a_comment = matches!(product, Product::Mysql | Product::Mariadb);
    ["--", "/*", "\\"]
        .iter()
        .any(|start| with_the_next.contains(start))
        || (hash_is_a_comment && written.contains('#'))
}

/// The word of `words` that a token is, unless it is quoted.
fn one_of(token: &Token, words: &[&'static str]) -> Option<&'static str> {
    let Token::Word(Word {
        value,
        quote_style: None,
        ..
    }) = token
    else {
        return None;
    };
    words
        .iter()
        .copied()
        .find(|word| word.eq_ignore_ascii_case(value))
}

fn is(token: &Token, word: &'static str) -> bool {
    one_of(token, &[word]).is_some()
}

fn name(token: &Token) -> Option<&str> {
    let Token::Word(Word { value, .. }) = token else {
        return None;
    };
    is_a_name(value).then_some(value)
}

pub(super) fn is_a_name(word: &str) -> bool {
    (1..=LONGEST_NAME).contains(&word.len())
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_$#@".contains(c))
}

fn verb(code: &[&Token]) -> Option<&'static str> {
    let first = code.iter().find(|token| matches!(token, Token::Word(_)))?;
    if is(first, "WITH") {
        let mut starts = code
            .windows(2)
            .filter(|pair| matches!(pair[0], Token::LParen | Token::RParen));
        return starts
            .find_map(|pair| one_of(pair[1], &WRITES))
            .or(Some("SELECT"));
    }
    let known = [&ON_DATA[..], &ON_THE_SCHEMA, &ON_THE_SESSION]
        .into_iter()
        .find_map(|verbs| one_of(first, verbs));
    known.or(is(first, "EXECUTE").then_some("EXEC"))
}

fn reads_with_a_lock(code: &[&Token]) -> bool {
    let asks_for_one = |pair: &[&Token]| {
        is(pair[0], "FOR") && one_of(pair[1], &["UPDATE", "SHARE", "NO", "KEY"]).is_some()
            || (is(pair[0], "SHARE") && is(pair[1], "MODE"))
    };
    code.windows(2).any(asks_for_one)
        || code
            .iter()
            .any(|token| one_of(token, &LOCKING_WORDS).is_some())
}

/// Where the reader is within one pair of parentheses.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    /// No query has begun, so `FROM` is part of a function such as `EXTRACT`.
    Expression,
    Query,
    Tables,
}

fn tables(code: &[&Token], is_on_data: bool) -> Vec<Text> {
    let (mut tables, mut outer, mut clause) = (Vec::<Text>::new(), Vec::new(), Clause::Expression);
    let is_defined_here = |table: &str| {
        code.windows(3)
            .any(|it| name(it[0]) == Some(table) && is(it[1], "AS") && *it[2] == Token::LParen)
    };
    for (at, &token) in code.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| code[before]);
        let is_first = code[..at]
            .iter()
            .all(|earlier| !matches!(earlier, Token::Word(_)));
        let is_nested = matches!(before, Some(Token::LParen | Token::RParen))
            && one_of(token, &WRITES).is_some();
        let starts_a_statement = is_first || is_nested;
        let comes_next = match token {
            Token::LParen => {
                outer.push(std::mem::replace(&mut clause, Clause::Expression));
                false
            }
            Token::RParen => {
                clause = outer.pop().unwrap_or(clause);
                false
            }
            _ if !is_on_data => is(token, "TABLE") || (at == 0 && is(token, "TRUNCATE")),
            Token::Comma => clause == Clause::Tables,
            _ if is(token, "FROM")
                && clause != Clause::Expression
                && !before.is_some_and(|it| is(it, "DISTINCT")) =>
            {
                clause = Clause::Tables;
                true
            }
            _ if starts_a_statement && one_of(token, &ON_DATA).is_some() => {
                clause = Clause::Query;
                one_of(token, &["SELECT", "DELETE"]).is_none()
                    && code.get(at + 1) != Some(&&Token::LParen)
            }
            _ if one_of(token, &AFTER_THE_TABLES).is_some() => {
                clause = Clause::Query;
                false
            }
            _ => is(token, "JOIN"),
        };
        let may_be_a_function = clause == Clause::Tables;
        let table = comes_next
            .then(|| table_at(&code[at + 1..], may_be_a_function))
            .flatten();
        let table = table.filter(|&table| {
            tables.iter().all(|known| **known != *table) && !is_defined_here(table)
        });
        tables.extend(table.and_then(Text::table));
        if tables.len() == MOST_TABLES {
            break;
        }
    }
    tables
}

/// The last part of the name at the start of `code`.
fn table_at<'t>(code: &[&'t Token], may_be_a_function: bool) -> Option<&'t str> {
    let mut rest = &code[code
        .iter()
        .take_while(|token| one_of(token, &BEFORE_A_TABLE).is_some())
        .count()..];
    while let [Token::Word(_), Token::Period, after @ ..] = rest {
        rest = after;
    }
    name(rest.first()?).filter(|_| !may_be_a_function || rest.get(1) != Some(&&Token::LParen))
}

fn masked(tokens: &[Token], is_whole: bool) -> Text {
    let mut text = String::new();
    for token in tokens {
        if text.len() > LONGEST_TEXT {
            break;
        }
        let written = token.to_string();
        let is_punctuation = written
            .chars()
            .all(|c| c.is_ascii_punctuation() && !"'\"`$".contains(c));
        match token {
            Token::Whitespace(_) if text.ends_with(' ') => {}
            Token::Whitespace(_) => text.push(' '),
            _ if name(token).is_some() || (is_punctuation && written.len() <= "<=>".len()) => {
                text.push_str(&written)
            }
            _ => text.push('?'),
        }
    }
    let end = if is_whole && text.len() <= LONGEST_TEXT {
        ""
    } else {
        " ..."
    };
    Text::symbol(text.trim().to_owned() + end)
}

#[cfg(test)]
mod tests;
