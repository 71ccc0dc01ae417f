package acme.pools;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** A pool that queues callbacks, so that no thread holds a connection or waits for one. */
public abstract class AsyncPool extends Pool {
    protected AsyncPool(String name) {
        super(name);
    }

    /** Sends a request that the server answers at once. */
    protected abstract CompletionStage<?> quick();

    /** Sends a request that the server sits on. */
    protected abstract void slow() throws Exception;

    /** Waits for a message that never comes, which is no fault of the server. */
    protected void listen() {
        throw new UnsupportedOperationException(name + " has no such request");
    }

    /** Leaves a request unanswered on every connection, and the connections in the pool. */
    protected void sendUnanswered() throws Exception {
        throw new UnsupportedOperationException(name + " keeps a connection until the answer");
    }

    /** The library's count of callbacks that wait for a connection. */
    protected abstract int pending() throws Exception;

    /** Takes a connection and drops it. */
    protected void leak() throws Exception {
        throw new UnsupportedOperationException(name + " cannot leak");
    }

    /** Takes a connection, asks for a second once the pool is dry, and gives back the first only after that. */
    protected void nested(CompletableFuture<Void> dry) {
        throw new UnsupportedOperationException(name + " lends no connection to the application");
    }

    /** Whether a request waits when the pool is dry. If not, it fails. */
    protected boolean queues() {
        return true;
    }

    /** Whether each loan has a thread after all. The adapter then tells the ledger of it. */
    protected boolean lendsToThreads() {
        return false;
    }

    /** Returns once a request has been answered and its connection is back. */
    protected final void useOnce() throws Exception {
        quick().toCompletableFuture().get();
        ledger().await(0, 0);
    }
}
