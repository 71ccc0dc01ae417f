package lab;

/** Provokes the scenario named by the only argument, then obeys the recording script until it hangs up. */
public final class Launcher {
    private Launcher() {}

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Ballast.load(Long.getLong("lab.ballast", 0));
        provoke(arguments[0]);
        Recorder.say("ready");
        for (String command = Recorder.listen(); command != null; command = Recorder.listen()) {
            Recorder.say(obey(command));
        }
        Runtime.getRuntime().halt(0);
    }

    /** A frame of its own, so that the main thread's stack keeps nothing of the scenario. */
    private static void provoke(String className) throws Exception {
        Scenario scenario = (Scenario) Class.forName(className).getConstructor().newInstance();
        Beans.put("scenario", scenario).provoke();
    }

    private static String obey(String command) {
        switch (command) {
            case "truth":
                Work.begin();
                return Json.of(Truth.record());
            case "outcome":
                return Json.of(Truth.outcome());
            case "collect":
                Lab.collectGarbage();
                return "collected";
            case "exhaust":
                return exhaustHeap();
            default:
                throw new IllegalArgumentException("unknown command: " + command);
        }
    }

    private static String exhaustHeap() {
        try {
            return "found room for " + new long[Integer.MAX_VALUE - 8].length;
        } catch (OutOfMemoryError expected) {
            return "exhausted";
        }
    }
}
