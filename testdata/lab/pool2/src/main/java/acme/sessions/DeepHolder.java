package acme.sessions;

import java.util.Map;
import java.util.concurrent.CountDownLatch;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** A nested borrow whose first session lies many references away from the holder's stack. */
public final class DeepHolder implements Scenario {
    private static final int HOLDERS = 8;

    private final Sessions sessions = new Sessions(HOLDERS);

    @Override
    public void provoke() {
        CountDownLatch allHold = new CountDownLatch(HOLDERS);
        Threads.start("worker", HOLDERS, () -> {
            Layer outermost = wrap(sessions.borrow(), Lab.number("depth"));
            Lab.meet(allHold);
            sessions.query();
            sessions.giveBack(outermost.session());
        });
        Truth.awaitWaiters(HOLDERS);
        Truth.verdict("deadlock");
        Truth.allWaitersStuck();
    }

    private static Layer wrap(Object inner, int depth) {
        return new Layer(depth == 1 ? inner : wrap(inner, depth - 1));
    }

    /** A decorator. Each also knows the context, so a blind search drowns before it gets to the session. */
    private static final class Layer {
        final Map<String, Object> context = Beans.context();
        final Object inner;

        Layer(Object inner) {
            this.inner = inner;
        }

        Session session() {
            return inner instanceof Layer ? ((Layer) inner).session() : (Session) inner;
        }
    }
}
