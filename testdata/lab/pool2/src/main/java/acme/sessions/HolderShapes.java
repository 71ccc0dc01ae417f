package acme.sessions;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** A nested borrow in which each thread keeps its first session in a different way, and is named after it. */
public final class HolderShapes implements Scenario {
    private static final ThreadLocal<Object> BOUND = new ThreadLocal<>();
    private static final ThreadLocal<Object> INHERITED = new InheritableThreadLocal<>();

    @Override
    public void provoke() {
        Map<String, Function<Session, Object>> shapes = shapes();
        Sessions sessions = new Sessions(shapes.size());
        CountDownLatch allHold = new CountDownLatch(shapes.size());
        shapes.forEach((name, keep) -> Threads.start(name, () -> {
            Object keeper = keep.apply(sessions.borrow());
            Lab.meet(allHold);
            sessions.query();
            BOUND.set(keeper);
        }));
        Truth.awaitWaiters(shapes.size());
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    /** Each takes the session, and returns what stays on the thread's stack. */
    private static Map<String, Function<Session, Object>> shapes() {
        Map<String, Function<Session, Object>> shapes = new LinkedHashMap<>();
        shapes.put("in-local", session -> session);
        shapes.put("in-thread-local", session -> bind(BOUND, session));
        shapes.put("in-thread-local-map", session -> bind(BOUND, new TreeMap<>(byName(session))));
        shapes.put("in-inheritable-thread-local", session -> bind(INHERITED, session));
        shapes.put("in-lambda", session -> (Runnable) session::use);
        shapes.put("in-array", session -> new Object[][] {{null, session}});
        shapes.put("in-linked-list", session -> new LinkedList<>(Collections.singleton(session)));
        shapes.put("in-deque", session -> new ArrayDeque<>(Collections.singleton(session)));
        shapes.put("in-set", session -> new HashSet<>(Collections.singleton(session)));
        shapes.put("in-concurrent-map", session -> new ConcurrentHashMap<>(byName(session)));
        shapes.put("in-atomic-optional", session -> new AtomicReference<>(Optional.of(session)));
        return shapes;
    }

    private static Map<String, Session> byName(Session session) {
        return Collections.singletonMap("orders", session);
    }

    private static Object bind(ThreadLocal<Object> local, Object value) {
        local.set(value);
        return null;
    }
}
