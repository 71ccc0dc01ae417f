//! Which JVM to capture, and the reasons for which one cannot be.

use anyhow::{Result, bail, ensure};
use poolproof::internals::plain_name;
use rustix::process::geteuid;

use super::process::{Kind, Process};

/// Those that take their value as the next argument.
const OPTIONS_WITH_A_VALUE: [&str; 10] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
];

pub fn choose(pid: Option<u32>) -> Result<Process> {
    let jvm = pid.map_or_else(the_only_jvm, Process::open)?;
    let (pid, uid, gid) = (jvm.pid, jvm.uid(), jvm.gid());
    let wrong_user = format!(
        "process {pid} runs as user {uid} and group {gid}, and a JVM answers only to its own. \
         Run poolproof as that user, as with `sudo -u '#{uid}' -g '#{gid}'`, or as root. For \
         `kubectl debug`, set runAsUser and runAsGroup"
    );
    ensure!(
        jvm.is_ours() || (geteuid().is_root() && jvm.as_its_user(|| Ok(())).is_ok()),
        wrong_user
    );
    match jvm.kind() {
        Ok(Kind::HotSpot | Kind::Embedded) => Ok(jvm),
        Ok(Kind::OpenJ9) => {
            bail!("process {pid} is an OpenJ9 JVM, whose dumps cannot be read. Only HotSpot's can")
        }
        Ok(Kind::Other) => {
            list(&Process::all()?);
            bail!(
                "process {pid} is `{}`, and not a JVM. It was not signalled. Name the \
                 JVM's own PID, or none",
                jvm.name()
            )
        }
        Err(cause) => bail!(
            "process {pid} cannot be looked into ({cause}), so it is not known to be a JVM. Run \
             poolproof as root with the capability SYS_PTRACE, or inside the JVM's own \
             container"
        ),
    }
}

fn the_only_jvm() -> Result<Process> {
    let mut jvms = Process::all()?;
    ensure!(
        !jvms.is_empty(),
        "no JVM is running here. From a sidecar, the pod needs shareProcessNamespace, \
         and `kubectl debug` needs --target"
    );
    if jvms.len() > 1 {
        list(&jvms);
        bail!(
            "{} JVMs are running. Name one: poolproof capture PID",
            jvms.len()
        );
    }
    Ok(jvms.remove(0))
}

fn list(jvms: &[Process]) {
    if !jvms.is_empty() {
        super::say(format!("{:>8} {:>6}  PROGRAM", "PID", "USER"));
    }
    jvms.iter()
        .for_each(|jvm| super::say(format!("{:>8} {:>6}  {}", jvm.pid, jvm.uid(), title(jvm))));
}

/// Its main class or its jar. The other arguments can hold passwords.
pub fn title(jvm: &Process) -> String {
    main_of(&jvm.arguments())
        .filter(|_| jvm.name() == "java")
        .unwrap_or_else(|| jvm.name().to_owned())
}

fn main_of(arguments: &[String]) -> Option<String> {
    let is_an_operand = |pair: &&[String]| {
        !pair[1].starts_with(['-', '@']) && !OPTIONS_WITH_A_VALUE.contains(&&*pair[0])
    };
    let pair = arguments.windows(2).find(is_an_operand)?;
    // A file of arguments may have named the main class, and then this is one of the program's own.
    let follows_a_file = arguments
        .iter()
        .take_while(|it| **it != pair[1])
        .any(|it| it.starts_with('@'));
    (pair[0] == "-jar" || !follows_a_file)
        .then(|| plain_name(pair[1].rsplit('/').next().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_main_class_or_the_jar_is_shown() {
        let main = |line: &str| main_of(&line.split(' ').map(String::from).collect::<Vec<_>>());
        assert_eq!(
            main("java -Dpassword=x -cp lib/* shop.Main secret").as_deref(),
            Some("shop.Main")
        );
        assert_eq!(
            main("java @options -jar /srv/shop.jar secret").as_deref(),
            Some("shop.jar")
        );
        assert_eq!(main("java @options --password secret"), None);
    }
}
