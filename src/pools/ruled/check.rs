//! Checks the user's rules against the dump, so that a mistake is an error with a line and not a
//! wrong answer.

use super::members::{Stock, is_set};
use crate::heap::{Class, LayoutError, Object, Read};
use crate::jvm::Jvm;
use crate::knowledge::{HeldByDesign, PoolRule, RuleError, Rules, may_be_application};

/// One file may serve several services, so a rule whose class is absent is a fault
/// only if no other rule fits.
pub fn check_rules(jvm: &Jvm<'_>, rules: &Rules) -> Result<(), RuleError> {
    let classes = || {
        rules
            .pools
            .iter()
            .map(|it| &it.class)
            .chain(rules.held_by_design.iter().map(|it| &it.class))
    };
    let is_loaded = |class: &str| jvm.heap.classes.named(class).next().is_some();
    let any_fits = classes().any(|class| is_loaded(class.get_ref()));
    for class in classes().filter(|class| !is_loaded(class.get_ref())) {
        let alike = class_like(jvm, class.get_ref());
        if !any_fits || alike.is_some() {
            let hint = alike.map_or(String::new(), |alike| format!(". It has {}", alike.name));
            return Err(rules.error(
                class,
                &format!("the dump has no class {}{hint}", class.get_ref()),
            ));
        }
    }
    for rule in &rules.pools {
        let pools = jvm.heap.instances(&[rule.class.get_ref()]);
        if pools.is_empty() && is_static(jvm, rule) {
            return Err(rules.error(
                &rule.class,
                "this class keeps its members in static fields, which no rule can name",
            ));
        }
        pools
            .into_iter()
            .try_for_each(|pool| check_pool(rules, rule, pool))?;
    }
    rules
        .held_by_design
        .iter()
        .try_for_each(|rule| check_holder(jvm, rules, rule))
}

fn is_static(jvm: &Jvm<'_>, rule: &PoolRule) -> bool {
    let all = rule.all.as_ref().and_then(|all| all.get_ref().field());
    let path = rule
        .idle
        .as_ref()
        .map(|idle| idle.get_ref().as_str())
        .or(all)
        .unwrap_or_default();
    let field = path.split('.').next().unwrap_or_default();
    jvm.heap
        .classes
        .named(rule.class.get_ref())
        .any(|class| class.static_value(field).is_some())
}

/// One with the same simple name, in another package, in other letters, or inside another class.
fn class_like<'h>(jvm: &Jvm<'h>, name: &str) -> Option<&'h Class<'h>> {
    let simple = |name: &str| name.rsplit(['.', '$']).next().map(str::to_ascii_lowercase);
    let wanted = simple(name);
    jvm.heap.classes.all().iter().find(|class| {
        may_be_application(&class.name)
            && !class.name.starts_with('[')
            && simple(&class.name) == wanted
    })
}

fn check_pool<'h>(rules: &Rules, rule: &PoolRule, pool: Object<'h>) -> Result<(), RuleError> {
    for amount in [Some(&rule.limit), rule.wait_limit.as_ref()]
        .into_iter()
        .flatten()
    {
        let read = super::amount(pool, amount.get_ref());
        explain(
            pool,
            amount.get_ref().field().unwrap_or_default(),
            "a number",
            read,
        )
        .map_err(|fault| rules.error(amount, &fault))?;
    }
    let mut entries: Vec<Object<'h>> = Vec::new();
    let stock = |path: &str| {
        explain(
            pool,
            path,
            "a collection, a map or a count",
            Stock::read(pool, path),
        )
    };
    for path in [&rule.idle, &rule.lent].into_iter().flatten() {
        let members = stock(path.get_ref()).map_err(|fault| rules.error(path, &fault))?;
        entries.extend(members.iter().flat_map(|members| members.listed().first()));
    }
    if let Some((all, path)) = rule
        .all
        .as_ref()
        .and_then(|all| Some((all, all.get_ref().field()?)))
    {
        let members = stock(path).map_err(|fault| rules.error(all, &fault))?;
        if rule.flag().is_some() && matches!(members, Some(Stock::Counted(_))) {
            return Err(rules.error(
                all,
                "with `in_use`, `all` must be a collection and not a count",
            ));
        }
        entries.extend(members.iter().flat_map(|members| members.listed().first()));
    }
    if let Some(path) = &rule.pending {
        stock(path.get_ref()).map_err(|fault| rules.error(path, &fault))?;
    }
    for path in [&rule.name, &rule.address].into_iter().flatten() {
        explain(
            pool,
            path.get_ref(),
            "a reference",
            pool.id_of(path.get_ref()),
        )
        .map_err(|it| rules.error(path, &it))?;
    }
    if let Some(path) = &rule.permits {
        let read = pool
            .get(path.get_ref())
            .and_then(|semaphore| semaphore.int("sync.state"));
        explain(pool, path.get_ref(), "a Semaphore", read)
            .map_err(|fault| rules.error(path, &fault))?;
    }
    check_member_class(rules, rule, pool, &entries)?;
    entries
        .into_iter()
        .try_for_each(|entry| check_entry(rules, rule, entry))
}

fn check_member_class(
    rules: &Rules,
    rule: &PoolRule,
    pool: Object<'_>,
    entries: &[Object<'_>],
) -> Result<(), RuleError> {
    let Some(class) = &rule.member_class else {
        return Ok(());
    };
    let (name, classes) = (class.get_ref(), &pool.heap.classes);
    // A dump does not say which classes are interfaces, or who implements them. They have no fields
    // and no instances.
    let has_fields = classes
        .named(name)
        .any(|class| classes.field_names(class).next().is_some());
    // It is not loaded until the first member is made.
    let is_loaded = classes.named(name).next().is_some();
    let may_be_an_interface =
        is_loaded && !has_fields && pool.heap.last_instances(&[name], 1).is_empty();
    if !may_be_an_interface && entries.iter().all(|entry| entry.is_a(name)) {
        return Ok(());
    }
    let hint = entries.first().map_or(String::new(), |entry| {
        format!(". One is a {}", entry.class_name())
    });
    Err(rules.error(
        class,
        &format!("{name} is not the members' class, or is an interface, or has no fields{hint}"),
    ))
}

fn check_entry(rules: &Rules, rule: &PoolRule, entry: Object<'_>) -> Result<(), RuleError> {
    type Reader = fn(Object<'_>, &str) -> Read<()>;
    let fields: [(_, &str, Reader); _] = [
        (&rule.not_in_use, "a flag or a reference", |entry, path| {
            is_set(entry, path).map(drop)
        }),
        (&rule.in_use, "a flag or a reference", |entry, path| {
            is_set(entry, path).map(drop)
        }),
        (&rule.item, "a reference", |entry, path| {
            entry.id_of(path).map(drop)
        }),
        (
            &rule.borrowed_at,
            "a time from System.currentTimeMillis()",
            read_wall_clock,
        ),
    ];
    for (path, wanted, read) in fields {
        let Some(path) = path else { continue };
        explain(entry, path.get_ref(), wanted, read(entry, path.get_ref()))
            .map_err(|it| rules.error(path, &it))?;
    }
    Ok(())
}

/// Seconds, or a time from `System.nanoTime()`, would make every loan look old or new.
fn read_wall_clock(entry: Object<'_>, path: &str) -> Read<()> {
    const TEN_YEARS_MS: u64 = 10 * 365 * 86_400_000;
    let ms = entry.millis(path)?;
    let is_near_the_dump = (ms as u64).abs_diff(entry.heap.outline.taken_at_ms) < TEN_YEARS_MS;
    if ms <= 0 || is_near_the_dump {
        Ok(())
    } else {
        Err(entry.unexpected())
    }
}

fn check_holder(jvm: &Jvm<'_>, rules: &Rules, rule: &HeldByDesign) -> Result<(), RuleError> {
    let classes = &jvm.heap.classes;
    let Some((field, class)) = rule
        .field
        .as_ref()
        .zip(classes.named(rule.class.get_ref()).next())
    else {
        return Ok(());
    };
    let statics = class
        .statics
        .iter()
        .map(|(name, _)| &**name)
        .filter(|name| !name.starts_with('<'));
    let fields: Vec<&str> = classes.field_names(class).chain(statics).collect();
    if fields.contains(&field.get_ref().as_str()) {
        return Ok(());
    }
    Err(rules.error(field, &no_such_field(&class.name, field.get_ref(), &fields)))
}

/// A null or a missing object is no fault of the rule. The reader reports that as a gap.
fn explain<T>(
    start: Object<'_>,
    path: &str,
    wanted: &str,
    read: Read<T>,
) -> Result<Option<T>, String> {
    match read {
        Ok(value) => return Ok(Some(value)),
        Err(LayoutError::Null { .. } | LayoutError::Absent(_) | LayoutError::Ring(_)) => {
            return Ok(None);
        }
        Err(LayoutError::NoField { .. } | LayoutError::Unexpected(_)) => {}
    }
    let mut object = start;
    for field in path.split('.') {
        if !object.has(field) {
            let fields: Vec<&str> = object.field_names().collect();
            return Err(no_such_field(object.class_name(), field, &fields));
        }
        object = object.get(field).unwrap_or(object);
    }
    if let Err(LayoutError::Unexpected(inner)) = Stock::read(start, path)
        && inner != object.class_name()
    {
        return Err(format!(
            "{path} has a {inner} for each key, and a rule cannot describe a pool with keys"
        ));
    }
    let found = start.get(path).map_or(String::new(), |object| {
        format!(", but a {}", object.class_name())
    });
    Err(format!("{path} is not {wanted}{found}"))
}

fn no_such_field(class: &str, field: &str, fields: &[&str]) -> String {
    let known = if fields.is_empty() {
        "It has none".into()
    } else {
        format!("Its fields are {}", fields.join(", "))
    };
    format!("{class} has no field {field}. {known}")
}
