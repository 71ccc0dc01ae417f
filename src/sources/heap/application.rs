//! Which code is the application's own, and what stands behind its proxies.
//!
//! A library comes in a jar with a version in its name. The application comes in a folder, in a jar
//! with no version, or in the jar that was started. Its other modules have the same first packages
//! as that code.

use hashbrown::{HashMap, HashSet};

use crate::heap::ObjectId;
use crate::jvm::{JavaThread, Jvm};
use crate::knowledge::{CLASSES, FRAMES, is_a_proxy_of_the_jdk, may_be_application, root_package};
use crate::model::{Application, Frame, Proxy, Text};

pub fn read(jvm: &Jvm<'_>) -> Application {
    let mut on_stacks: HashSet<&str> = HashSet::new();
    on_stacks.extend(
        jvm.threads
            .stacks
            .iter()
            .flat_map(|stack| stack.iter())
            .map(|frame| frame.class.as_str()),
    );
    let mut on_stacks: Vec<&str> = on_stacks.into_iter().collect();
    on_stacks.sort_unstable();
    let proxies = on_stacks
        .iter()
        .filter(|class| is_a_proxy_of_the_jdk(class))
        .filter_map(|class| proxy(jvm, class));
    Application {
        packages: packages(jvm),
        packages_are_given: false,
        proxies: proxies.collect(),
        spring_boot: version_of_jar_with(jvm, CLASSES.spring_boot),
    }
}

fn packages(jvm: &Jvm<'_>) -> Vec<Text> {
    let main = jvm.main_program().unwrap_or_default();
    let main_jar = main.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_its_own = |location: String| {
        jar_of(&location).is_none_or(|jar| jar == main_jar || version_in(jar).is_none())
    };
    let mut domains: HashMap<ObjectId, bool> = HashMap::new();
    let mut packages = HashSet::new();
    for class in jvm.heap.classes.all() {
        let Some(domain) = class.domain else { continue };
        let is_own = *domains
            .entry(domain)
            .or_insert_with(|| jvm.location_of(domain).is_some_and(is_its_own));
        if (is_own || class.name == main)
            && !class.name.starts_with('[')
            && may_be_application(&class.name)
        {
            packages.insert(root_package(&class.name));
        }
    }
    let mut packages: Vec<Text> = packages.into_iter().map(Text::symbol).collect();
    packages.sort_unstable();
    packages
}

/// The jar's name, if a location ends in one. A jar inside a jar ends in `!/`.
fn jar_of(location: &str) -> Option<&str> {
    location
        .trim_end_matches(['!', '/'])
        .rsplit('/')
        .next()
        .filter(|name| name.ends_with(".jar"))
}

/// `3.5.0` of `spring-boot-3.5.0.jar`.
fn version_in(jar: &str) -> Option<Text> {
    let name = jar.strip_suffix(".jar")?;
    name.match_indices('-')
        .find_map(|(at, _)| Text::version(&name[at + 1..]))
}

fn version_of_jar_with(jvm: &Jvm<'_>, class: &str) -> Option<Text> {
    version_in(jar_of(
        &jvm.location_of(jvm.heap.classes.named(class).next()?.domain?)?,
    )?)
}

fn proxy(jvm: &Jvm<'_>, class: &str) -> Option<Proxy> {
    let interfaces = jvm.interfaces_of(jvm.heap.classes.named(class).next()?);
    let interface = interfaces
        .iter()
        .find(|interface| may_be_application(interface))
        .or(interfaces.first())?;
    Some(Proxy {
        class: Text::symbol(class),
        interface: Text::symbol(interface),
    })
}

/// The method that the thread's outermost chain of interceptors is for.
pub fn intercepted<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> Option<Box<Frame>> {
    let locals = jvm.threads.locals_in(thread, &FRAMES.intercepts);
    let (class, method) = locals
        .into_iter()
        .rev()
        .find_map(|invocation| invocation.get("method").ok()?.as_method())?;
    Some(Box::new(Frame::without_line(
        Text::symbol(class),
        Text::class_name(&method)?,
    )))
}
