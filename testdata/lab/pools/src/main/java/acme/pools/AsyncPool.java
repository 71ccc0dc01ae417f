package acme.pools;

import java.util.concurrent.CompletionStage;

/** A pool that queues callbacks, so that no thread holds a connection or waits for one. */
public abstract class AsyncPool extends Pool {
    protected AsyncPool(String name) {
        super(name);
    }

    /** Sends a request that the server answers at once. */
    protected abstract CompletionStage<?> quick();

    /** Sends a request that the server sits on. */
    protected abstract void slow();

    /** The library's count of callbacks that wait for a connection. */
    protected abstract int pending() throws Exception;

    /** Takes a connection and drops it. */
    protected abstract void leak();
}
