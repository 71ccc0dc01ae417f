package acme.pools;

import java.net.URL;
import lab.Lab;
import lab.Task;

/** A pool that makes threads wait, and lends them a C. */
public abstract class BlockingPool<C> extends Pool {
    protected BlockingPool(String name) {
        super(name);
    }

    /** Takes a connection and sends one request on it. */
    protected abstract C borrow() throws Exception;

    protected abstract void giveBack(C connection) throws Exception;

    /** How many loans make the next borrower wait. */
    public int room() {
        return CAPACITY;
    }

    /** Holds a connection while the task runs. */
    public void use(Task meanwhile) throws Exception {
        ledger().asking();
        C connection = borrow();
        ledger().got();
        try {
            meanwhile.run();
        } finally {
            ledger().returned();
            giveBack(connection);
        }
    }

    /** A well-behaved request. */
    public final void query() throws Exception {
        use(() -> {});
    }

    /** A request that forgets to give its connection back. */
    public final void leak() throws Exception {
        forget(borrow());
        ledger().got();
        ledger().letGo();
    }

    /** What becomes of a leaked connection. */
    protected void forget(C connection) {}

    /** A request that holds a connection while it waits for an answer that never comes. */
    public void callSilentPeer() throws Exception {
        use(() -> new URL("http://" + endpoint("web") + "/slow?token=" + Lab.PASSWORD).openStream().close());
    }

    /** Opens a second pool that shares an overall limit with this one. */
    public BlockingPool<C> sibling() {
        throw new UnsupportedOperationException(name + " has one limit only");
    }
}
