package acme.waits;

import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Threads;

/** Threads in the same JVM that wait by design. */
final class Bystanders {
    private static final Semaphore TOKENS = new Semaphore(0);

    private Bystanders() {}

    static void start(String name) {
        switch (name) {
            case "consumers":
                ExecutorService consumers = Executors.newFixedThreadPool(4, Threads.named("consumer"));
                submit(consumers, 4, Threads.job(new LinkedBlockingQueue<Object>()::take));
                break;
            case "listeners":
                Threads.start("listener", 3, Bystanders::listen);
                break;
            case "backlog":
                submit(Executors.newFixedThreadPool(2, Threads.named("batch")), 2000, () -> Lab.pause(200));
                break;
            case "heartbeat":
                Executors.newScheduledThreadPool(1, Threads.named("heartbeat"))
                        .scheduleAtFixedRate(Thread::yield, 30, 30, TimeUnit.SECONDS);
                break;
            case "rate-limiter":
                Executors.newScheduledThreadPool(1, Threads.named("refill"))
                        .scheduleAtFixedRate(Bystanders::refill, 0, 200, TimeUnit.MILLISECONDS);
                submit(Executors.newFixedThreadPool(3, Threads.named("mailer")), 2000, Threads.job(TOKENS::acquire));
                break;
            default:
                throw new IllegalArgumentException("no bystander named " + name);
        }
    }

    private static void refill() {
        TOKENS.release();
    }

    private static void submit(ExecutorService executor, int count, Runnable job) {
        for (int number = 0; number < count; number++) {
            executor.execute(job);
        }
    }

    private static void listen() throws Exception {
        try (Socket socket = new Socket(Lab.HOST, Lab.number("web.port"))) {
            Lab.check(socket.getInputStream().read() < 0, "the server has spoken first");
        }
    }
}
