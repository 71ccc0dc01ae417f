package acme.generated;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Work;

/** What a holder does. A warm run does not inline these, so that their callers stay compiled when they block. */
final class Activities {
    static final int HOUR_MILLIS = 3_600_000;

    private Activities() {}

    static void run(String name, Lender lender, Object connection, int millis) throws Exception {
        if (millis == 0) {
            return;
        }
        switch (name) {
            case "compute":
                compute(millis);
                break;
            case "sleep":
                Thread.sleep(millis);
                break;
            case "query":
                lender.query(connection, millis);
                break;
            case "call":
                callSilentPeer(millis < HOUR_MILLIS ? millis : Lab.number("read-timeout"));
                break;
            case "latch":
                Lab.check(!new CountDownLatch(1).await(millis, TimeUnit.MILLISECONDS), "the latch has opened");
                break;
            case "future":
                new CompletableFuture<Void>().get();
                break;
            default:
                throw new IllegalArgumentException("no activity named " + name);
        }
    }

    static void meet(CountDownLatch everyone) throws InterruptedException {
        everyone.countDown();
        everyone.await();
    }

    /** A short computation rests between its steps, to leave the processor to other runs. */
    private static void compute(int millis) throws InterruptedException {
        if (millis == HOUR_MILLIS) {
            Work.compute();
        }
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        while (System.nanoTime() - end < 0) {
            Lab.check(!Long.toBinaryString(end).isEmpty(), "a number has no digits");
            Thread.sleep(10);
        }
    }

    private static void callSilentPeer(int timeout) throws IOException {
        try (Socket socket = new Socket(Lab.HOST, Lab.number("web.port"))) {
            socket.setSoTimeout(timeout);
            socket.getOutputStream().write("GET /slow HTTP/1.1\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            Lab.check(socket.getInputStream().read() < 0, "the silent peer has answered");
        } catch (SocketTimeoutException expected) {
            return;
        }
    }
}
