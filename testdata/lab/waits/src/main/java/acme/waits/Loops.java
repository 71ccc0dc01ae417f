package acme.waits;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Replies come from an event loop. Once broken, a listener on that loop waits for one itself. */
final class Loops extends Obstacle {
    private final EventLoop netty;
    private final Scheduler reactor;

    Loops(String kind, int millis, int workers) {
        super(millis, workers);
        netty = kind.equals("netty") ? new NioEventLoopGroup(1).next() : null;
        reactor = netty == null ? Schedulers.single() : null;
    }

    @Override
    void pass() {
        ask(broken ? this::onMessage : Thread::yield);
    }

    private void onMessage() {
        ask(Thread::yield);
    }

    private void ask(Runnable listener) {
        CompletableFuture<String> reply = new CompletableFuture<>();
        Runnable answer = () -> {
            listener.run();
            reply.complete("ok");
        };
        if (netty == null) {
            reactor.schedule(answer, millis, TimeUnit.MILLISECONDS);
        } else {
            netty.schedule(answer, millis, TimeUnit.MILLISECONDS);
        }
        reply.join();
    }
}
