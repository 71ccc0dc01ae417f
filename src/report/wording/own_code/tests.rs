use super::{OwnCode, Whereabouts};
use crate::model::{Application, Frame, parse_frame};

/// Innermost first. Each frame is at line 1 unless it says otherwise.
fn stack(calls: &[&str]) -> Vec<Frame> {
    let frame = |call: &&str| {
        let (call, line) = call.split_once(':').unwrap_or((call, "1"));
        parse_frame(&format!("{call}(F.java:{line})")).unwrap()
    };
    calls.iter().map(frame).collect()
}

fn site(application: &Application, calls: &[&str]) -> String {
    let stack = stack(calls);
    let site = OwnCode(application).site(
        Whereabouts {
            stack: &stack,
            ..Whereabouts::default()
        },
        &[],
    );
    site.unwrap().to_string().replace("(F.java:1)", "")
}

#[test]
fn aspects_and_filters_are_passed_over_unless_they_do_the_work() {
    let mut calls = vec![
        "org.aspectj.lang.ProceedingJoinPoint.proceed",
        "shop.Timing.measure",
        "shop.Timing.time",
        "shop.Orders$$SpringCGLIB$$0.place",
        "shop.Api.post",
        "org.apache.catalina.core.ApplicationFilterChain.doFilter",
        "shop.Tracing.doFilter",
    ];
    assert_eq!(
        site(&Application::default(), &calls),
        "Api.post > Orders.place"
    );
    calls.splice(..5, ["java.lang.Thread.sleep"]).for_each(drop);
    calls.remove(1);
    assert_eq!(
        site(&Application::default(), &calls),
        "Tracing.doFilter > Thread.sleep"
    );
}

#[test]
fn a_page_is_named_as_one() {
    let calls = [
        "org.postgresql.jdbc.PgStatement.execute",
        "org.apache.jsp.WEB_002dINF.my_002dorders_jsp._jspService",
    ];
    assert_eq!(
        site(&Application::default(), &calls),
        "my-orders.jsp > PgStatement.execute"
    );
}

#[test]
fn packages_tell_the_user_from_an_sdk_and_the_user_can_name_any() {
    let calls = [
        "java.lang.Thread.sleep",
        "com.vendor.Sdk.call",
        "org.apache.mine.Job.step",
        "com.shop.Orders.place",
    ];
    let inferred = Application {
        packages: vec!["com.shop".into()],
        ..Application::default()
    };
    let given = Application {
        packages: vec!["org.apache.mine".into()],
        packages_are_given: true,
        ..inferred.clone()
    };
    assert_eq!(
        site(&Application::default(), &calls),
        "Orders.place > Sdk.call > Thread.sleep"
    );
    assert_eq!(site(&inferred, &calls), "Orders.place > Job.step");
    assert_eq!(site(&given, &calls), "Job.step > Sdk.call");
    assert_eq!(site(&inferred, &calls[..2]), "Sdk.call > Thread.sleep");
}

#[test]
fn below_shared_helpers_the_frame_that_differs_is_shown() {
    let helpers = [
        "shop.Db.open",
        "shop.Db.retry",
        "shop.Db.get",
        "shop.Dao.query",
    ];
    let second = stack(
        &[
            &helpers[..],
            &["shop.Audit.log", "shop.Orders.place:9", "shop.Api.post"],
        ]
        .concat(),
    );
    let first = stack(&[&helpers[..], &["shop.Orders.place:4", "shop.Api.post"]].concat());
    let application = Application::default();
    let (code, at) = (
        OwnCode(&application),
        Whereabouts {
            stack: &second,
            holding_depth: Some(5),
            intercepted: None,
        },
    );
    let site = code
        .site(at, &[code.calls(&first)])
        .unwrap()
        .to_string()
        .replace("(F.java:1)", "");
    assert_eq!(site, "Orders.place(F.java:9) > Audit.log > … > Db.open");
}
