package acme.waits;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.encoder.EchoEncoder;
import java.io.IOException;
import java.io.InputStream;
import lab.Threads;

/** A log that goes into a pipe, whose reader stops. */
final class Log extends Obstacle {
    private static final String LINE = new String(new char[20_000]).replace('\0', 'x');
    private final Logger logger;

    Log(int millis, int workers) throws IOException {
        super(millis, workers);
        Process shipper = new ProcessBuilder("/bin/cat").start();
        Threads.start("shipper", () -> drain(shipper.getInputStream()));
        LoggerContext context = new LoggerContext();
        OutputStreamAppender<ILoggingEvent> appender = new OutputStreamAppender<>();
        appender.setContext(context);
        appender.setEncoder(new EchoEncoder<>());
        appender.setOutputStream(shipper.getOutputStream());
        appender.start();
        logger = context.getLogger("orders");
        logger.addAppender(appender);
    }

    private void drain(InputStream pipe) throws IOException {
        byte[] buffer = new byte[1 << 16];
        while (!broken) {
            if (pipe.read(buffer) < 0) {
                return;
            }
        }
    }

    @Override
    void pass() throws InterruptedException {
        Thread.sleep(millis);
        logger.info(LINE);
    }
}
