package shop;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestPlan;

public final class DumpAfterTests implements TestExecutionListener {
    @Override
    public void testPlanExecutionFinished(TestPlan plan) {
        Path file = Path.of("target/after-tests.hprof");
        try {
            Files.deleteIfExists(file);
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(file.toString(), true);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
