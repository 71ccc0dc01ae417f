package acme.waits;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import lab.Lab;
import lab.Threads;

/** A file that is slow to open, and then does not open at all. A named pipe stands in for a network mount. */
final class Mount extends Obstacle {
    private final File pipe = new File("mount");

    Mount(int millis, int workers) throws Exception {
        super(millis, workers);
        Lab.check(new ProcessBuilder("/usr/bin/mkfifo", pipe.getPath()).start().waitFor() == 0, "mkfifo has failed");
        Threads.start("file-server", this::serve);
    }

    /** Whoever waits to read the pipe gets through when it is opened for writing. */
    private void serve() throws IOException, InterruptedException {
        while (!broken) {
            Thread.sleep(millis);
            new RandomAccessFile(pipe, "rw").close();
        }
    }

    @Override
    void pass() throws IOException {
        new FileInputStream(pipe).close();
    }
}
