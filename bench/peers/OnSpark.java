import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringTokenizer;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** The six workloads on Spark's RDD API, with Kryo as its tuning guide advises. Arguments: WORKLOAD INPUT... OUTPUT */
public final class OnSpark {
    private static final int ROUNDS = 10, CENTRES = 16, DIMENSIONS = 8;

    private static JavaPairRDD<Long, Long> pairs(JavaRDD<String> lines) {
        return lines.mapToPair(line -> {
            int comma = line.indexOf(',');
            return new Tuple2<>(Long.parseLong(line, 0, comma, 10), Long.parseLong(line, comma + 1, line.length(), 10));
        });
    }

    private static JavaRDD<String> wordcount(JavaRDD<String> lines) {
        return lines.flatMap(line -> new StringTokenizer(line).asIterator())
            .mapToPair(word -> new Tuple2<>((String) word, 1L))
            .reduceByKey(Long::sum)
            .map(count -> count._1() + "\t" + count._2());
    }

    private static JavaRDD<String> sort(JavaRDD<String> lines) {
        return lines.mapToPair(line -> new Tuple2<>(line, true)).sortByKey().keys();
    }

    private static JavaRDD<String> aggregate(JavaRDD<String> lines) {
        return pairs(lines).reduceByKey(Long::sum).map(sum -> sum._1() + "," + sum._2());
    }

    private static JavaRDD<String> join(JavaRDD<String> left, JavaRDD<String> right) {
        return pairs(left).join(pairs(right)).map(row -> row._1() + "," + row._2()._1() + "," + row._2()._2());
    }

    /** The ranks keep the partitioner of the links, so a round shuffles only the shares. */
    private static JavaRDD<String> pagerank(JavaRDD<String> lines) {
        JavaPairRDD<Long, long[]> links = pairs(lines).groupByKey()
            .mapValues(targets -> StreamSupport.stream(targets.spliterator(), false).mapToLong(x -> x).toArray())
            .cache();
        JavaPairRDD<Long, Double> ranks = links.mapValues(targets -> 1.0);
        for (int round = 0; round < ROUNDS; round++) {
            JavaPairRDD<Long, Double> shares = links.join(ranks).values().flatMapToPair(page -> {
                Double amount = page._2() / page._1().length;
                List<Tuple2<Long, Double>> out = new ArrayList<>(page._1().length);
                for (long target : page._1()) out.add(new Tuple2<>(target, amount));
                return out.iterator();
            });
            ranks = shares.reduceByKey(links.partitioner().get(), Double::sum).mapValues(sum -> 0.15 + 0.85 * sum);
        }
        return ranks.map(rank -> rank._1() + "," + rank._2());
    }

    private static int nearest(double[] point, double[][] centres) {
        int best = 0;
        double least = Double.POSITIVE_INFINITY;
        for (int c = 0; c < centres.length; c++) {
            double distance = 0;
            for (int d = 0; d < DIMENSIONS; d++) distance += (point[d] - centres[c][d]) * (point[d] - centres[c][d]);
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        return best;
    }

    private static double[] addTo(double[] sum, double[] more) {
        for (int d = 0; d < more.length; d++) sum[d] += more[d];
        return sum;
    }

    /** Each centre has a row of sums, which ends with the count. */
    private static List<String> kmeans(JavaRDD<String> lines) {
        JavaRDD<double[]> points =
            lines.map(line -> Arrays.stream(line.split(",")).mapToDouble(Double::parseDouble).toArray()).cache();
        double[][] centres = points.take(CENTRES).toArray(double[][]::new);
        for (int round = 0; round < ROUNDS; round++) {
            double[][] sums = points.aggregate(new double[CENTRES][DIMENSIONS + 1], (rows, point) -> {
                addTo(rows[nearest(point, centres)], point)[DIMENSIONS]++;
                return rows;
            }, (rows, more) -> {
                for (int c = 0; c < CENTRES; c++) addTo(rows[c], more[c]);
                return rows;
            });
            for (int c = 0; c < CENTRES; c++) {
                double count = sums[c][DIMENSIONS];
                if (count > 0) centres[c] = Arrays.stream(sums[c], 0, DIMENSIONS).map(sum -> sum / count).toArray();
            }
        }
        return Arrays.stream(centres)
            .map(centre -> Arrays.stream(centre).mapToObj(Double::toString).collect(Collectors.joining(",")))
            .toList();
    }

    public static void main(String[] args) throws IOException {
        SparkConf conf = new SparkConf().setAppName(args[0]);
        conf.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
        try (JavaSparkContext sc = new JavaSparkContext(conf)) {
            sc.setLogLevel("WARN");
            JavaRDD<String> lines = sc.textFile(args[1]);
            String output = args[args.length - 1];
            switch (args[0]) {
                case "wordcount" -> wordcount(lines).saveAsTextFile(output);
                case "sort" -> sort(lines).saveAsTextFile(output);
                case "aggregate" -> aggregate(lines).saveAsTextFile(output);
                case "join" -> join(lines, sc.textFile(args[2])).saveAsTextFile(output);
                case "pagerank" -> pagerank(lines).saveAsTextFile(output);
                case "kmeans" -> Files.write(Path.of(output), kmeans(lines));
                default -> throw new IllegalArgumentException("no such workload: " + args[0]);
            }
        }
    }
}
