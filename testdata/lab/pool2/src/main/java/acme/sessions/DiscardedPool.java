package acme.sessions;

import java.util.NoSuchElementException;
import lab.Lab;
import lab.Scenario;
import lab.Truth;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** A pool leaked dry and was thrown away for a new one. In a dump with garbage, it still looks exhausted. */
public final class DiscardedPool implements Scenario {
    private static final int CAPACITY = 3;

    @Override
    public void provoke() throws Exception {
        GenericObjectPool<Session> old = Sessions.newPool(CAPACITY);
        Lab.collectGarbage();
        try {
            while (true) {
                old.borrowObject(100).use();
            }
        } catch (NoSuchElementException exhausted) {
            new Sessions(2 * CAPACITY).query();
        }
        Truth.verdict("healthy");
    }
}
