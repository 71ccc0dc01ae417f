package acme.reports;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** A scheduler's only task reads from a peer that never answers, so nothing is left in its queue. */
public final class StuckSchedule implements Scenario {
    private final ScheduledExecutorService scheduler = Executors.newScheduledThreadPool(1, Threads.named("refresh"));
    private ServerSocket silent;

    @Override
    public void provoke() throws Exception {
        silent = new ServerSocket(0, 1, InetAddress.getByName(Lab.HOST));
        scheduler.scheduleAtFixedRate(Threads.job(this::fetchRates), 0, 100, TimeUnit.MILLISECONDS);
        Truth.verdict("workers-stalled");
        Truth.mentions("overdue");
        Truth.hasNoPool();
    }

    private void fetchRates() throws Exception {
        try (Socket socket = new Socket(Lab.HOST, silent.getLocalPort())) {
            socket.getInputStream().read();
        }
    }
}
