package acme.waits;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import lab.Threads;

/** Requests await replies that one thread hands out in batches, until it ends. */
final class Replies extends Obstacle {
    private final Queue<CompletableFuture<String>> pending = new ConcurrentLinkedQueue<>();

    Replies(int millis, int workers) {
        super(millis, workers);
        Threads.start("responder", this::respond);
    }

    private void respond() throws InterruptedException {
        while (!broken) {
            Thread.sleep(millis);
            for (int left = pending.size(); left > 0; left--) {
                pending.remove().complete("ok");
            }
        }
    }

    @Override
    void pass() throws Exception {
        CompletableFuture<String> reply = new CompletableFuture<>();
        pending.add(reply);
        reply.get();
    }
}
