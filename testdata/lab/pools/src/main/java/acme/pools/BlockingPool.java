package acme.pools;

import lab.Task;

/** A pool that makes threads wait, and lends them a C. */
public abstract class BlockingPool<C> extends Pool {
    protected BlockingPool(String name) {
        super(name);
    }

    /** Takes a connection and sends one request on it. */
    protected abstract C borrow() throws Exception;

    protected abstract void giveBack(C connection) throws Exception;

    /** Whether neither a time limit nor reclaiming ever ends a wait. */
    public boolean waitsForever() {
        return true;
    }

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
        borrow();
        ledger().got();
        ledger().letGo();
    }

    /** Opens a second pool that shares an overall limit with this one. */
    public BlockingPool<C> sibling() {
        throw new UnsupportedOperationException(name + " has one limit only");
    }
}
