<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.stitchjit</groupId>
  <artifactId>stitchjit</artifactId>
  <version>0.1.0</version>
  <name>stitchjit</name>
  <description>Tensors that fuse and compile by themselves</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- Where CMake has built the target stitchjit_java. -->
    <cmake.build>${project.basedir}/../build/dev</cmake.build>
    <!-- The package-private classes. They are in the same package as the public ones. -->
    <internal.sources>${project.basedir}/src/internal/java</internal.sources>
    <java.output>${cmake.build}/java</java.output>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.4</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${java.output}</directory>
    <testSourceDirectory>${project.basedir}/../tests/bindings_java</testSourceDirectory>
    <resources>
      <!-- ./dev package puts the native libraries and the licence there. -->
      <resource>
        <directory>${java.output}/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <!-- A scope does its work without being named in its block. -->
          <compilerArgs>
            <arg>-Xlint:all,-try</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.build.sourceDirectory}</root>
                <root>${internal.sources}</root>
                <root>${cmake.build}/generated/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.3</version>
        <configuration>
          <argLine>-Xcheck:jni -Dstitchjit.library.dir=${cmake.build}/lib</argLine>
          <environmentVariables>
            <STITCHJIT_CACHE_DIR>off</STITCHJIT_CACHE_DIR>
            <STITCHJIT_CPU_DEVICES>2</STITCHJIT_CPU_DEVICES>
          </environmentVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.stitchjit</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.11.2</version>
        <configuration>
          <sourcepath>${project.build.sourceDirectory}:${internal.sources}:${cmake.build}/generated/java</sourcepath>
          <doclint>all,-missing</doclint>
          <failOnWarnings>true</failOnWarnings>
          <quiet>true</quiet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
