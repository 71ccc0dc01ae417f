use super::Statement;
use crate::model::Product::{self, *};

fn summary(sql: &str, product: Product) -> (String, bool) {
    let statement = Statement::read(sql, product).unwrap();
    let words: Vec<&str> = [&statement.verb]
        .into_iter()
        .chain(&statement.tables)
        .map(|it| it.as_str())
        .collect();
    (words.join(" "), statement.takes_locks)
}

#[test]
fn a_statement_is_known_by_its_verb_and_its_tables() {
    for (product, sql, words, takes_locks) in [
        (
            Postgresql,
            "update shop.product set stock = stock + 1 where id = $1",
            "UPDATE product",
            true,
        ),
        (
            Postgresql,
            "/* trace */ select p.id from product p where p.id=$1 for no key update",
            "SELECT product",
            true,
        ),
        (
            Postgresql,
            "select extract(day from made) from a x, \"B\" y join c on x.i is distinct from y.i",
            "SELECT a B c",
            false,
        ),
        (
            Postgresql,
            "select 1 from a where i in (select j from b) order by x, y",
            "SELECT a b",
            false,
        ),
        (
            Postgresql,
            "with old as (select id from a) delete from b where id in (select id from old)",
            "DELETE a b",
            true,
        ),
        (
            Postgresql,
            "insert into a (x, y) values (1, 2) on conflict (x) do update set y = 2",
            "INSERT a",
            true,
        ),
        (Postgresql, "select pg_sleep(60)", "SELECT", false),
        (
            Postgresql,
            "select pg_advisory_xact_lock(7)",
            "SELECT",
            true,
        ),
        (
            Postgresql,
            "alter table if exists product add column x int",
            "ALTER product",
            true,
        ),
        (Postgresql, "COMMIT", "COMMIT", false),
        (
            Mysql,
            "INSERT IGNORE INTO `orders` VALUES (?) ON DUPLICATE KEY UPDATE n = n + 1",
            "INSERT orders",
            true,
        ),
        (
            Mysql,
            "select replace(name, 'a', 'b'), x from a lock in share mode",
            "SELECT a",
            true,
        ),
        (
            Mariadb,
            "select 1 from a, generate_series(1, 2) where (id = ?) lock in share mode",
            "SELECT a",
            true,
        ),
        (Mariadb, "{call shop.restock(?)}", "CALL restock", true),
        (
            SqlServer,
            "select * from [dbo].[Orders] with (updlock) where id = @P0",
            "SELECT Orders",
            true,
        ),
        (
            Oracle,
            "merge into stock s using dual on (s.id = :1) when matched then update set n = 1",
            "MERGE stock",
            true,
        ),
    ] {
        assert_eq!(
            summary(sql, product),
            (words.to_owned(), takes_locks),
            "{sql}"
        );
    }
    assert_eq!(Statement::read("hunter2 from a", Postgresql), None);
}

#[test]
fn no_value_and_no_comment_is_kept() {
    for (product, sql) in [
        (
            Postgresql,
            "select 'hunter2', E'hunter2', U&'hunter2', $$hunter2$$, $a$ from hunter2 \
             $a$, 4111 -- hunter2",
        ),
        (
            Postgresql,
            "select /* a /* nested */ hunter2 */ 1 from \"hunter2 is long\" where x = 'from hunter2",
        ),
        (
            Postgresql,
            r"update a set x = 'it\'s from hunter2', y = 'z'",
        ),
        (Postgresql, "select 1; alter user a password hunter2"),
        (
            Mysql,
            "select \"hunter2\", _utf8'hunter2', x'4111', 0x4111, 4111.5e3 # hunter2",
        ),
        (
            Mysql,
            r"update a set path = 'c:\', y = ' from hunter2 ' where z = ''",
        ),
        (Mysql, "select /*! 'hunter2' */ /*+ hunter2 */ 1"),
        (Mysql, "select 1 /*!999999 x from hunter2 */ from a"),
        (SqlServer, "exec login N'hunter2', 0x4111"),
        (
            Oracle,
            "select q'[it's from hunter2]', nq'{hunter2}' from dual",
        ),
        (Oracle, "alter user app identified by hunter2"),
        (Oracle, "set role admin identified by hunter2"),
    ] {
        let kept = format!("{:?}", Statement::read(sql, product).unwrap());
        assert!(
            !kept.contains("hunter2") && !kept.contains("4111"),
            "{kept}"
        );
    }
}

#[test]
fn a_comment_right_after_any_operator_hides_nothing_and_shows_nothing() {
    let marks = || "+-*/<>=~!@#%^&|?:.,a1".chars();
    let operators = marks()
        .flat_map(|a| marks().map(move |b| format!("{a}{b}")))
        .chain(marks().map(String::from));
    for operator in operators.chain(["->>", "<=>", "!~*", "#>>"].map(String::from)) {
        for product in [Postgresql, Mysql, SqlServer, Oracle] {
            let of_mysql = (product == Mysql).then_some("# it's hunter2\n");
            for comment in ["-- it's hunter2\n", "/* it's hunter2 */"]
                .into_iter()
                .chain(of_mysql)
            {
                let sql = format!(
                    "select n from t where n {operator}{comment} 1 and s = 'mail from hunter2'"
                );
                let kept = format!("{:?}", Statement::read(&sql, product).unwrap());
                assert!(!kept.contains("hunter2"), "{sql}: {kept}");
            }
        }
    }
}

#[test]
fn the_text_keeps_its_shape_and_passes_a_second_time_unchanged() {
    let text = |sql: &str| Statement::read(sql, Postgresql).unwrap().text.unwrap();
    let once =
        text("UPDATE product /* by ann */\n   SET name = 'x' WHERE id >= $1 AND n IN (1, 2)");
    assert_eq!(
        &*once,
        "UPDATE product SET name = ? WHERE id >= ? AND n IN (?, ?)"
    );
    assert_eq!(text(&once), once);
    assert!(text(&format!("select {}1", "a, ".repeat(5000))).len() < 1100);
}

proptest::proptest! {
    #[test]
    fn any_text_is_read_without_a_panic_and_keeps_no_quote(rest in r#"[ -~\n'"$\\é]{0,60}"#, at in 0..5usize) {
        let statement = Statement::read(&format!("select {rest}"), [Postgresql, Mysql, Mariadb, SqlServer, Oracle][at]);
        proptest::prop_assert!(statement.and_then(|it| it.text).is_none_or(|text| !text.contains('\'')));
    }
}

#[test]
fn ordinary_operators_and_line_ends_do_not_cut_a_statement_short() {
    let sql = "select a || b,\r\n\tc::int from t -- why\r\nwhere a != 1.5e3 and b <> n'x' and c >= \
         ? /* so */ for update";
    for product in [Postgresql, Mysql, SqlServer, Oracle] {
        let statement = Statement::read(sql, product).unwrap();
        assert!(
            statement.takes_locks && statement.text.unwrap().ends_with("for update"),
            "{product:?}"
        );
    }
}
