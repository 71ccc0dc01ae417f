package acme.bank;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.springframework.boot.actuate.management.ThreadDumpEndpoint;

/** Two pairs of threads lock two things in opposite orders. The forms that only a JVM itself can write are saved here. */
public final class Transfers implements Scenario {
    private final CountDownLatch allHoldOne = new CountDownLatch(4);

    @Override
    public void provoke() throws Exception {
        Object savings = new Object();
        Object cheques = new Object();
        Threads.start("transfer-1", () -> transfer(savings, cheques));
        Threads.start("transfer-2", () -> transfer(cheques, savings));
        ReentrantLock debit = new ReentrantLock();
        ReentrantLock credit = new ReentrantLock();
        Threads.start("posting-1", () -> post(debit, credit));
        Threads.start("posting-2 password=" + Lab.PASSWORD, () -> post(credit, debit));
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        Lab.await("all four are stuck", () -> allHoldOne.getCount() == 0 && debit.hasQueuedThreads() && credit.hasQueuedThreads());
        Lab.pause(500);
        Lab.check(threads.findDeadlockedThreads().length == 4, "the JVM sees no two deadlocks");
        writeForms(threads);
        Truth.verdict("deadlock");
        Truth.stuck("transfer-1", "transfer-2", "posting-1", "posting-2 password=" + Lab.PASSWORD);
        Truth.hasNoPool();
    }

    private void transfer(Object from, Object to) {
        synchronized (from) {
            Lab.meet(allHoldOne);
            synchronized (to) {
                Lab.check(false, "the transfer went through");
            }
        }
    }

    private void post(ReentrantLock first, ReentrantLock second) {
        first.lock();
        Lab.meet(allHoldOne);
        second.lock();
    }

    private static void writeForms(ThreadMXBean threads) throws Exception {
        StringBuilder text = new StringBuilder();
        for (ThreadInfo thread : threads.dumpAllThreads(true, true)) {
            text.append(thread);
        }
        save("threads-info.txt", text.toString());
        ThreadDumpEndpoint actuator = new ThreadDumpEndpoint();
        save("threads-actuator.txt", actuator.textThreadDump());
        new ObjectMapper().writeValue(new File("threads-actuator.json"), actuator.threadDump());
    }

    private static void save(String name, String text) throws Exception {
        Files.write(Paths.get(name), text.getBytes(StandardCharsets.UTF_8));
    }
}
