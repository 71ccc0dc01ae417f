package lab;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** The line protocol with the recording script. The prefix sets our lines apart from libraries' logs. */
final class Recorder {
    private static final BufferedReader INPUT =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8), 64);

    private Recorder() {}

    static void say(String line) {
        System.out.println("@lab " + line);
    }

    /** The script's next line, or null once it has hung up. */
    static String listen() throws IOException {
        return INPUT.readLine();
    }
}
